// The words that a reader sees on a page, in the order in which the file draws them.
import type { Drawing } from './drawing.ts';
import { type Box, centreOf, groupsOf, heightOf, holds, lastOf, turned, type Word, widthOf } from './geometry.ts';
import type { Pdfium } from './pdfium.ts';
import { isRightToLeft, plainLetters, UNSPACED_SCRIPT } from './scripts.ts';

interface Font {
  bold: boolean;
  mono: boolean;
  dingbats: boolean;
}

/** What the letters of one drawing command share. */
interface Style extends Font {
  size: number;
  turns: number;
  /** Why a reader might not take it for part of the text. */
  look: 'plain' | 'watermark' | 'white' | 'invisible';
}

const RENDER_MODE = { outlined: 2, invisible: 3 };
const FIXED_PITCH = 1;
/** PDFium's mark for a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;
const SMALLEST_WATERMARK = { slanting: 18, pale: 40 };
const WINGDINGS: Record<number, string> = {
  ...Object.fromEntries([0x6f, 0x70, 0x71, 0x72, 0xa8].map((code) => [code, '☐'])),
  ...{ 120: '☒', 251: '✗', 252: '✓', 253: '☒', 254: '☑' },
};
const SYMBOL_BULLET = 0xf0b7;
const ITALIC_F_WIDTH = 0.3;
const BLANK = /[\t\n\r\p{Zs}]/u;
const COMBINING = /\p{M}/u;

function fontOf(pdfium: Pdfium, font: number): Font {
  const { call } = pdfium;
  const name = pdfium.string((address, size) => call.FPDFFont_GetBaseFontName(font, address, size), 'utf8');
  const nameless = /^$|F\d+$/.test(name);
  return {
    bold: /bold|black|heavy|demi|-medi$|cmbx|sfbx/i.test(name) || (nameless && call.FPDFFont_GetWeight(font) >= 600),
    mono: /mono(?!type)|courier|consol|cmtt/i.test(name) || (call.FPDFFont_GetFlags(font) & FIXED_PITCH) > 0,
    dingbats: /wingdings(?!.?[23])/i.test(name),
  };
}

/** Letters set one below another, as in Japanese books, are a line that runs down the page. */
function withVerticalLines(words: Word[]): Word[] {
  if (!words.some(({ text }) => text.length === 1 && text >= '\u3000')) return words;
  const stacks = groupsOf(words, (word, stack) => {
    const above = lastOf(stack);
    const step = (word.y - above.y) / word.size;
    const single = word.text.length === 1 && above.text.length === 1 && word.turns === 0;
    return !single || step < 0.5 || step > 1.15 || Math.abs(centreOf(word) - centreOf(above)) > word.size * 0.6;
  });
  return stacks.flatMap((stack) => {
    const [first] = stack;
    if (!first || stack.length < 3 || !stack.some(({ text }) => UNSPACED_SCRIPT.test(text))) return stack;
    const box = turned({ ...first, bottom: lastOf(stack).bottom }, 3);
    return [{ ...first, ...box, y: box.bottom, turns: 3, text: stack.map(({ text }) => text).join('') }];
  });
}

/** PDFium gives a letter with its accent twice when the accent is drawn apart and reaches past the next letter. */
const isEcho = ({ text, left, y, size }: Word, i: number, words: Word[]): boolean =>
  text.charCodeAt(0) > 0x2ff &&
  COMBINING.test(text) &&
  words
    .slice(Math.max(0, i - 3), i)
    .some((it) => it.text === text && Math.hypot(it.left - left, (it.y - y) / 2) < size * 0.45);

/** `unknown` counts the words whose font does not say what their letters are. */
export function wordsOn(
  pdfium: Pdfium,
  page: number,
  bounds: Box,
  drawing: Drawing,
): { words: Word[]; unknown: number } {
  const { call, out } = pdfium;
  const letters = call.FPDFText_LoadPage(page);
  const fonts = new Map<number, Font>();

  function styleOf(object: number, index: number, box: Box): Style {
    const handle = call.FPDFTextObj_GetFont(object);
    const font = fonts.get(handle) ?? fontOf(pdfium, handle);
    fonts.set(handle, font);
    call.FPDFText_GetMatrix(letters, index, out);
    const [a, b, c, d] = [pdfium.float(0), pdfium.float(1), pdfium.float(2), pdfium.float(3)];
    const given = call.FPDFText_GetFontSize(letters, index);
    const quarters = Math.atan2(b * Math.sign(given), a * Math.sign(given)) / (Math.PI / 2);
    const turns = (Math.round(quarters) + 4) % 4;
    const scaled = Math.abs(given * (a * d - b * c)) / Math.hypot(a, b);
    // A font that is drawn by the file itself may have any scale.
    const size = scaled >= 2 ? scaled : Math.max(heightOf(turned(box, turns)), 1);
    const mode = call.FPDFTextObj_GetTextRenderMode(object);
    const { lightness = 0, opacity = 1 } = pdfium.shade(call.FPDFPageObj_GetFillColor, object) ?? {};
    const slanting = Math.abs(quarters - Math.round(quarters)) > 0.15;
    const pale = lightness < 0.98 && (1 - lightness) * opacity < 0.4;
    let look: Style['look'] = 'plain';
    if (mode === RENDER_MODE.invisible || (mode === 0 && opacity === 0)) look = 'invisible';
    else if (slanting ? size >= SMALLEST_WATERMARK.slanting : pale && size >= SMALLEST_WATERMARK.pale) {
      look = slanting || !drawing.grounds.some((ground) => holds(ground, box)) ? 'watermark' : 'plain';
    } else if (mode === 0 && lightness > 0.98) look = 'white';
    const bold = font.bold || mode === RENDER_MODE.outlined;
    return { bold, mono: font.mono, dingbats: font.dingbats, size, turns, look };
  }

  /** The invisible text over a scan is what OCR read there. */
  function shows({ look }: Style, box: Box): boolean {
    if (look === 'watermark' || !holds(bounds, box)) return false;
    return look === 'plain' || (look === 'white' ? drawing.grounds : drawing.pictures).some((it) => holds(it, box));
  }

  /**
   * PDFium takes a command that overlaps its like by half for a shadow, and drops it. So it does the second of two
   * italic f's that are drawn one by one. Returns how far to the right that one stands, or zero.
   */
  function droppedTwin(object: number, index: number, size: number): number {
    following ??= new Map(drawing.texts.map((text, i) => [text, drawing.texts[i + 1]]));
    const twin = following.get(object);
    if (!twin || [1, 2].some((step) => call.FPDFText_GetTextObject(letters, index + step) === twin)) return 0;
    const [own, next] = [object, twin].map((handle) => {
      call.FPDFPageObj_GetBounds(handle, out, out + 4, out + 8, out + 12);
      return pdfium.rectangle();
    }) as [Box, Box];
    const shift = (next.left - own.left) / widthOf(own);
    const alike = Math.abs(widthOf(next) - widthOf(own)) + Math.abs(next.top - own.top) < widthOf(own) / 100;
    return alike && shift > 0.25 && shift <= 0.5 ? size * ITALIC_F_WIDTH : 0;
  }

  let following: Map<number, number | undefined> | undefined;
  const words: Word[] = [];
  let word: Word | undefined;
  let style: Style | undefined;
  let styled = 0;
  let space: 'none' | 'guessed' | 'typed' = 'none';
  let unknown = 0;
  for (let index = 0, count = call.FPDFText_CountChars(letters); index < count; index++) {
    const code = call.FPDFText_GetUnicode(letters, index);
    const blank = code === 32 || ((code < 32 || code > 0x7f) && BLANK.test(String.fromCharCode(code)));
    if (blank && call.FPDFText_IsGenerated(letters, index)) {
      if (code === 32 && space === 'none') space = 'guessed';
      continue;
    }
    const amongRightToLeft = word !== undefined && isRightToLeft(word.text);
    if (blank) space = 'typed';
    if (blank && !amongRightToLeft) continue;
    call.FPDFText_GetLooseCharBox(letters, index, out);
    const onPage = pdfium.rectangle();
    const object = call.FPDFText_GetTextObject(letters, index);
    const sameCommand = object === styled;
    if (!style || !sameCommand) style = styleOf(object, index, onPage);
    styled = object;
    if (!shows(style, onPage)) continue;

    let text = blank ? ' ' : code === LINE_END_HYPHEN ? '-' : String.fromCodePoint(Math.min(code, 0x10ffff));
    if (style.dingbats && !blank) text = WINGDINGS[code & 0xff] ?? (code > 0xff && code < 0xf000 ? text : '•');
    else if (code === SYMBOL_BULLET) text = '•';
    else if (code > 0x7f) text = plainLetters(text);
    else if (text < ' ') text = '\ufffd';

    const { size, turns, bold, mono } = style;
    const { left, right, top, bottom } = turned(onPage, turns);
    const isAccent = code > 0x2ff && COMBINING.test(text);
    const leeway = size * (isAccent ? 1.2 : 0.3);
    if (word && word.turns === turns && word.y > top - leeway && word.y < bottom + leeway) {
      const gap = (left - word.right) / size;
      // Right-to-left letters stay apart, to be put in order by where they stand. Those of a ligature share a place.
      const goesOn =
        amongRightToLeft || isRightToLeft(text)
          ? sameCommand && Math.abs(left - word.left) < 0.01 && Math.abs(right - word.right) < 0.01
          : sameCommand && space === 'none' && gap < 0.4 && left >= word.left - 0.01;
      if (goesOn || (isAccent && Math.abs(gap) < 2)) {
        word.text += text;
        word.right = Math.max(word.right, right);
        space = 'none';
        continue;
      }
    }
    call.FPDFText_GetCharOrigin(letters, index, out, out + 8);
    const x = pdfium.double(0);
    const up = pdfium.double(1);
    const y = turned({ left: x, right: x, top: -up, bottom: -up }, turns).top;
    const spaced = space === 'typed' || (space === 'guessed' && sameCommand);
    word = { left, right, top: y - size * 0.75, bottom: y + size * 0.2, text, y, size, bold, mono, spaced, turns };
    words.push(word);
    space = 'none';
    if (!style.dingbats && call.FPDFText_HasUnicodeMapError(letters, index)) unknown++;
    const twin = text === 'f' && !sameCommand ? droppedTwin(object, index, size) : 0;
    if (twin) Object.assign(word, { text: 'ff', right: right + twin });
  }
  call.FPDFText_ClosePage(letters);
  return { words: withVerticalLines(words.filter((word, i) => !isEcho(word, i, words))), unknown };
}
