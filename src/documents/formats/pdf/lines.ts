// Puts words on lines, and cuts each line into runs where a gap is wider than a space.
import { oneLine } from '../../../text/text.ts';
import { isFigure } from './figures.ts';
import {
  type Box,
  boundsOf,
  centreOf,
  firstOf,
  groupsOf,
  type Line,
  lastOf,
  lineOf,
  middleOf,
  type Rules,
  type Run,
  type Sheet,
  shareOf,
  turned,
  type Word,
  widthOf,
} from './geometry.ts';
import { CLUSTERED_SCRIPT, inTypedOrder, isRightToLeft, readsRightToLeft, UNSPACED_SCRIPT } from './scripts.ts';

/** Gaps, in type sizes. */
const GAP = { space: 0.14, figures: 0.42, run: 0.75, typewritten: 1, stretched: 2.2 };
const BULLET = /^[•◦▪‣●■○□·➢►\ue000-\uf8ff]$/;
const CURRENCY = /^\(?(?:[A-Z]{0,2}\$|[€£¥₹])$/;
const LEADER = /[.…·]{4,}|_{4,}/;
const CLOSER = /^(?:\)%?|%\)?)$/;

const gapBetween = (a: Run, b: Run): number => (b.left - a.right) / Math.max(a.size, b.size);

/** Moves small raised and lowered text to its neighbour's baseline. Run together, 10 and ⁶ would read as 106. */
function settleScripts(words: Word[]): void {
  const liftOver = (word: Word, base?: Word): number => {
    if (!base || word.size > base.size * 0.86 || word.text.length > 12) return 0;
    const gap = Math.max(word.left - base.right, base.left - word.right) / base.size;
    const lift = (base.y - word.y) / base.size;
    return gap > -0.4 && gap < 0.7 && lift < 0.7 && lift > -0.4 && Math.abs(lift) > 0.1 ? lift : 0;
  };
  let raised: Word | undefined;
  for (const [i, word] of words.entries()) {
    const before = words[i - 1];
    const after = words[i + 1];
    const follows = liftOver(word, before);
    const base = follows ? before : liftOver(word, after) ? after : undefined;
    if (!base) {
      if (raised && /^[\p{L}\d]/u.test(word.text)) word.spaced = true;
      raised = undefined;
      continue;
    }
    const lift = liftOver(word, base);
    const marks = lift > 0.18 && !/^(?:st|nd|rd|th|er?|[®™©°*†‡$€£])/.test(word.text);
    if (follows && !raised && marks) word.text = `^${word.text}`;
    if (follows && lift < 0 && /^\d[\d.,]*$/.test(base.text) && base.size > word.size && /^\d/.test(word.text)) {
      word.spaced = true;
    }
    raised = marks ? word : undefined;
    Object.assign(word, { y: base.y, size: base.size, top: base.top, bottom: base.bottom, bold: base.bold });
  }
}

/**
 * A rule that strikes words out starts and ends with them, and one that merely crosses them goes on. The words keep
 * their place, or the hole would pass for the gap between two cells.
 */
function eraseStruck(words: Word[], across: Box[]): void {
  const { y, size } = firstOf(words);
  const struck = across
    .filter((rule) => middleOf(rule) < y - size * 0.18 && middleOf(rule) > y - size * 0.45)
    .flatMap((rule) => {
      const under = words.filter((word) => word.left > rule.left - size / 3 && word.right < rule.right + size / 3);
      const covers = widthOf(boundsOf(under)) > widthOf(rule) - size * 0.8;
      return covers && under.some(({ text }) => /[\p{L}\d]/u.test(text)) ? under : [];
    });
  for (const word of struck) word.text = '';
}

function runOf(words: Word[], text: string): Run {
  const { y, size, mono } = words.reduce((a, b) => (b.text.length > a.text.length ? b : a));
  const { left, right, top, bottom } = boundsOf(words);
  const bold = words.every((word) => word.bold || !/[\p{L}\d]/u.test(word.text));
  return { left, right, top, bottom, text, y, size, bold: bold && words.some((word) => word.bold), mono };
}

/** Joins the pieces of words that the file draws one by one. Right-to-left letters are left apart. */
function wholeWords(pieces: Word[]): Word[] {
  const typesSpaces = pieces.some(({ spaced }) => spaced);
  const startsWord = (piece: Word, word: Word[]): boolean => {
    const before = lastOf(word);
    const gap = gapBetween(before, piece);
    if (piece.spaced || isRightToLeft(piece.text) || isRightToLeft(before.text) || before.text === ' ') return true;
    if (gap < GAP.space && gap > -1) return false;
    if (typesSpaces && CLUSTERED_SCRIPT.test(before.text)) return gap > (/\p{M}$/u.test(before.text) ? 1.8 : 1.2);
    if (UNSPACED_SCRIPT.test(before.text.slice(-1)) && UNSPACED_SCRIPT.test(piece.text.charAt(0))) return gap > 0.6;
    return true;
  };
  return groupsOf(pieces, startsWord).map((word) =>
    word.length === 1
      ? firstOf(word)
      : { ...firstOf(word), ...runOf(word, word.map(({ text }) => text).join('')), spaced: true },
  );
}

/** Leaders guide the eye to the next cell, so they count as a gap. */
function withoutLeaders(words: Word[]): Word[] {
  if (!words.some(({ text }) => text === '.' || LEADER.test(text))) return words;
  const isDot = (word?: Word): boolean => word?.text === '.';
  return words.flatMap((word, i) => {
    if (isDot(word))
      return [-2, -1, 0].some((from) => [0, 1, 2].every((n) => isDot(words[i + from + n]))) ? [] : [word];
    const leader = LEADER.exec(word.text);
    if (!leader) return [word];
    const [before, after] = [word.text.slice(0, leader.index), word.text.slice(leader.index + leader[0].length)];
    const letter = Math.min(word.size * 0.5, widthOf(word) / word.text.length + word.size * 0.15);
    return [
      { ...word, text: before, right: word.left + before.length * letter },
      { ...word, text: after, left: word.right - after.length * letter },
    ].filter(({ text }) => text);
  });
}

function phraseOf(words: Word[]): Run {
  const text = words
    .map((word) => word.text)
    .filter(Boolean)
    .join(' ');
  return runOf(words, text.replace(/ (?=\^|\)%?$|[,.](?: |$))|(?<=\d)\^(?=(?:st|nd|rd|th)\b)/g, ''));
}

const couldPart = (a: Word, b: Word): boolean =>
  (isFigure(a.text) && isFigure(b.text)) ||
  (gapBetween(a, b) > GAP.run && !CURRENCY.test(a.text) && !CLOSER.test(b.text) && !BULLET.test(a.text));

function runsOf(words: Word[], down: Box[]): Run[] {
  const inked = words.filter(({ text }) => text !== ' ');
  const gaps = inked.map((word, i) => (i > 0 ? gapBetween(inked[i - 1] as Word, word) : 0));
  const isWord = (i: number): boolean => /\p{Ll}{2}/u.test(inked[i]?.text ?? '');

  /** The spaces of a justified line are wide, but all alike. */
  function isStretchedSpace(i: number): boolean {
    const gap = gaps[i] as number;
    const alike = [i - 3, i - 2, i - 1, i + 1, i + 2, i + 3].filter((n) => Math.abs((gaps[n] ?? 0) - gap) < 0.08);
    return (
      gap < GAP.stretched && alike.length >= 2 && [i, ...alike].some((n) => /^\p{Ll}{2}/u.test(inked[n]?.text ?? ''))
    );
  }

  function startsRun(word: Word, run: Word[], i: number): boolean {
    const before = lastOf(run);
    const gap = gaps[i] as number;
    if (down.some((rule) => centreOf(rule) > before.right - 1 && centreOf(rule) < word.left + 1)) {
      return !CURRENCY.test(before.text) || run.length > 1 || !isFigure(word.text);
    }
    if (gap < GAP.figures && !word.text.endsWith('$')) return false;
    const next = inked[i + 1];
    if (CURRENCY.test(word.text) && next && isFigure(next.text) && isFigure(before.text)) {
      return word.text.endsWith('$') || gap > GAP.figures;
    }
    if (run.length === 1 && CURRENCY.test(before.text) && isFigure(word.text)) return false;
    if (run.length === 1 && BULLET.test(before.text) && gap < 4 && isWord(i)) return false;
    if (CLOSER.test(word.text) && /[\d)—–]$/.test(before.text) && gap < 1.5) return false;
    if (word.mono && before.mono) return gap > GAP.typewritten;
    if (gap > GAP.figures && isFigure(word.text) && isFigure(before.text) && !/,$/.test(before.text)) return true;
    return gap > GAP.run && !isStretchedSpace(i) && !(gap < 1.2 && /\p{Ll}[.?!]$/u.test(before.text) && isWord(i));
  }

  const spaces = words.filter(({ text }) => text === ' ');
  const bidirectional = inked.some(({ text }) => isRightToLeft(text));
  return groupsOf(inked, startsRun).map((run) => {
    if (!bidirectional) {
      const parts = groupsOf(run, (word, part) => couldPart(lastOf(part), word));
      return parts.length > 1 ? { ...phraseOf(run), parts: parts.map(phraseOf) } : phraseOf(run);
    }
    const pieces = run.flatMap((word, i) => {
      const before = run[i - 1];
      const typed = before && spaces.some((it) => centreOf(it) > centreOf(before) && centreOf(it) < centreOf(word));
      const reliable = spaces.length > 0 && isRightToLeft(word.text) && isRightToLeft(before?.text ?? '');
      // A full stop or a hyphen beside a number or a Latin word belongs to the sentence around it.
      const own = isRightToLeft(word.text) ? [word.text] : word.text.split(/(?<=^[^\p{L}\d])|(?=[^\p{L}\d]$)/u);
      return before && (typed || gapBetween(before, word) > (reliable ? GAP.figures : GAP.space)) ? [' ', ...own] : own;
    });
    return runOf(run, oneLine(inTypedOrder(pieces)));
  });
}

function linesOf(words: Word[], { across, down }: Rules): Line[] {
  settleScripts(words);
  const levels = groupsOf(
    words.toSorted((a, b) => a.y - b.y),
    (word, level) => word.y - firstOf(level).y > Math.min(word.size, firstOf(level).size) * 0.3,
  );
  return levels.flatMap((level) => {
    const pieces = level.sort((a, b) => centreOf(a) - centreOf(b));
    eraseStruck(pieces, across);
    const middle = middleOf(firstOf(pieces));
    const runs = runsOf(
      withoutLeaders(wholeWords(pieces)),
      down.filter(({ top, bottom }) => top < middle && bottom > middle),
    ).filter(({ text }) => text);
    return runs.length > 0 ? [lineOf(runs)] : [];
  });
}

const mirrored = <T extends Box>(box: T): T => ({ ...box, left: -box.right, right: -box.left, parts: undefined });

/** A sheet for each direction of writing, the fullest first. A right-to-left one is mirrored, so all read alike. */
export function sheetsOf(words: Word[], rules: Rules, page: Box): Sheet[] {
  return [0, 1, 2, 3]
    .map((turns) => {
      return { turns, own: words.filter((word) => word.turns === turns) };
    })
    .filter(({ own }) => own.length > 0)
    .sort((a, b) => b.own.length - a.own.length)
    .map(({ turns, own }) => {
      const [even, odd] = [rules.across, rules.down].map((boxes) => boxes.map((box) => turned(box, turns)));
      const [across = [], down = []] = turns % 2 === 0 ? [even, odd] : [odd, even];
      const lines = linesOf(own, { across, down });
      const bounds = turned(page, turns);
      const lettered = lines.flatMap(({ runs }) => runs).filter(({ text }) => /\p{L}/u.test(text));
      if (shareOf(lettered, ({ text }) => readsRightToLeft(text)) <= 0.5)
        return { lines, rules: { across, down }, bounds };
      return {
        lines: lines.map(({ runs }) => lineOf(runs.map(mirrored).reverse())),
        rules: { across: across.map(mirrored), down: down.map(mirrored) },
        bounds: mirrored(bounds),
      };
    });
}

export const textOf = ({ runs }: Line): string => runs.map(({ text }) => text).join(' ');
