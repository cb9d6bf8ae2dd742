/** As in HTML's `<ol type>` and in OpenDocument, a style is named by its first numeral. */
export type NumeralStyle = '1' | '01' | 'a' | 'A' | 'i' | 'I' | 'а' | 'А';

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});
const ALPHABETS: Record<string, string> = { a: 'abcdefghijklmnopqrstuvwxyz', а: 'абвгдежзиклмнопрстуфхцчшщыэюя' };
const LARGEST_IN_LETTERS = 3999;

function roman(number: number): string {
  const [letters = '', value = 0] = ROMAN.find(([, worth]) => worth <= number) ?? [];
  return letters && letters + roman(number - value);
}

/** A list item's number. After `z` comes `aa`, then `bb`, as in Word. Any other style gives digits. */
export function numeral(number: number, style: string = '1'): string {
  const lower = style.toLowerCase();
  const alphabet = Object.hasOwn(ALPHABETS, lower) ? ALPHABETS[lower] : undefined;
  if (!(number >= 1 && number <= LARGEST_IN_LETTERS) || (!alphabet && lower !== 'i'))
    return String(number).padStart(style === '01' ? 2 : 1, '0');
  const letters = alphabet
    ? alphabet.charAt((number - 1) % alphabet.length).repeat(Math.ceil(number / alphabet.length))
    : roman(number);
  return style === lower ? letters : letters.toUpperCase();
}
