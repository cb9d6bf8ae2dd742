import { codePoint } from 'dingbat-to-unicode';

/** What text in Symbol or Wingdings looks like: an `m` in Symbol is μ. Programs may add 0xF000 to such a code. */
export function inFont(text: string, font = ''): string {
  if (!/^(symbol|w[ie](ng|b)dings( [23])?)$/i.test(font)) return text;
  return text.replace(/[!-\xff\uf020-\uf0ff]/g, (sign) => codePoint(font, sign.charCodeAt(0) & 0xff)?.string ?? sign);
}
