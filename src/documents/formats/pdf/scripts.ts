// A PDF holds shapes in the order of drawing. Text in some scripts has to be put back as it is typed.
import { groupsOf, lastOf } from './geometry.ts';

export const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3001-\u303f\uff01-\uff65ー]/u;
/** Several of their letters make one shape, so a letter's box says little about where the next word starts. */
export const CLUSTERED_SCRIPT = /[\u0900-\u0dff\u1000-\u109f\u1780-\u17ff]/;
const RIGHT_TO_LEFT = /[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const LEFT_TO_RIGHT = /[\p{L}\p{N}]/u;
/** Ligatures, the joined forms of Arabic letters, and the radicals that look like Chinese characters. */
const SHAPE = /[\u2e80-\u2fdf\uf900-\ufdff\ufe70-\ufefc]/;
const BRACKETS = /[()[\]]/g;
const MIRRORED: Record<string, string> = { '(': ')', ')': '(', '[': ']', ']': '[' };
const VOWEL_BEFORE_CONSONANTS = /([\u093f\u09bf\u0a3f\u0abf])((?:\p{L}\p{Mn}?[\u094d\u09cd\u0a4d\u0acd])*\p{L})/gu;

export const isRightToLeft = (text: string): boolean => text.charCodeAt(0) >= 0x590 && RIGHT_TO_LEFT.test(text);

export const plainLetters = (letter: string): string => (SHAPE.test(letter) ? letter.normalize('NFKC') : letter);

export function readsRightToLeft(text: string): boolean {
  if (!RIGHT_TO_LEFT.test(text)) return false;
  const letters = text.match(/\p{L}/gu) ?? [];
  return letters.filter(isRightToLeft).length * 2 >= letters.length;
}

/** Reverses pieces that stand from left to right, but for the numbers and Latin phrases among them. */
function reversed(pieces: string[]): string {
  const isLatin = (piece = ''): boolean => !isRightToLeft(piece) && LEFT_TO_RIGHT.test(piece);
  const withinLatin = (piece: string, i: number): boolean => {
    if (isLatin(piece)) return true;
    const [before = '', after = ''] = [pieces[i - 1], pieces[i + 1]];
    if (/^[%$€£]$/.test(piece)) return /\d$/.test(before) || (piece !== '%' && /^\d/.test(after));
    if (isRightToLeft(piece) || !isLatin(before) || !isLatin(after)) return false;
    return piece !== ' ' || /\p{L}/u.test(before);
  };
  const latin = pieces.map(withinLatin);
  const text = groupsOf(pieces, (_piece, _group, i) => !latin[i] || !latin[i - 1])
    .map((group) => group.join(''))
    // The ligature of lam and alef is one shape, whose letters may come in either order.
    .map((piece) => piece.replace(/^([اأإآ])ل$/, 'ل$1'))
    .reverse()
    .join('');
  // Files differ in whether a mirrored bracket is stored as it is typed or as it looks.
  const backwards = /^[^([]*[)\]].*[([][^)\]]*$/.test(text);
  return backwards ? text.replace(BRACKETS, (bracket) => MIRRORED[bracket] ?? bracket) : text;
}

/** The text of pieces that stand from left to right. Each right-to-left letter is a piece of its own. */
export function inTypedOrder(pieces: string[]): string {
  const text = pieces.join('');
  if (!RIGHT_TO_LEFT.test(text)) return text;
  if (readsRightToLeft(text)) return reversed(pieces);
  const inPhrase = (piece: string, i: number): boolean =>
    isRightToLeft(piece) || (piece === ' ' && isRightToLeft(pieces[i - 1] ?? '') && isRightToLeft(pieces[i + 1] ?? ''));
  return groupsOf(pieces, (piece, group, i) => inPhrase(piece, i) !== inPhrase(lastOf(group), i - 1))
    .map((group) => (group.some(isRightToLeft) ? reversed(group) : group.join('')))
    .join('');
}

/** The vowel i is drawn before its consonant. No word starts with it, so one that does shows a file in drawn order. */
export const withVowelsInPlace = (text: string): string =>
  /\s[\u093f\u09bf\u0a3f\u0abf]/.test(` ${text}`) ? text.replace(VOWEL_BEFORE_CONSONANTS, '$2$1') : text;
