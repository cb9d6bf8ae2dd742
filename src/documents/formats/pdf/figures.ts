// What a piece of text is, as far as the layout of a table depends on it.

const FIGURE =
  /^[\s(<>≤≥~±+\-−–$€£¥₹]*\.?\d[\d\s.,'’/:\-–]*(?:[%)\s*†‡$€£x¢]|bps?|pts?|[kKmMB]|bn)*(?:\^.{1,9}|\(\w{1,2}\))?$/;
const NO_FIGURE = /^[$€£¥₹(\s]*(?:[-–—−]{1,3}|n\/?[am]|n\.a\.)[\s%)]*$/i;
const YEAR_OR_DATE =
  /^(?:(?:19|20)\d\d(?: ?[-–/] ?\d{1,4}){0,2}|\d\d?[./]\d\d?[./](?:\d\d){1,2}|\(\d\))[\s*]*(?:\^.*|\(\w\))?$/;
const UNIT =
  /\b(?:in|of) (?:\S+ )?(?:thousands|millions|billions)\b|^\(?[$€£]? ?['’]?000s?\)?$|^\(.{0,30}\b(?:million|thousand|billion)s?\b.*\)$/i;

export const CAPTION =
  /^(?:table|tab\.|tabelle|tableau|tabla|figure|fig\.|exhibit|chart|schedule|表|图) ?[A-Z]?[-.]?\d/i;

/** A number, or the dash that stands for none. */
export const isFigure = (text: string): boolean => text.length < 80 && (FIGURE.test(text) || NO_FIGURE.test(text));

/** A figure that would not head a column. */
export const isAmount = (text: string): boolean => isFigure(text) && !YEAR_OR_DATE.test(text);

export const statesUnit = (text: string): boolean => text.length < 160 && UNIT.test(text);

export const startsInLowerCase = (text: string): boolean => /^\p{Ll}(?![.)] )/u.test(text);
