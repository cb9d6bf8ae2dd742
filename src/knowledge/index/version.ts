/**
 * Raise it with any change to what `termsOf`, `searchIdentity` or the stems of `inflections.ts` give. What was stored
 * under a lower one is then made anew: the word index, the findings' terms and the searches' keys.
 */
export const TERMS_VERSION = 1;
