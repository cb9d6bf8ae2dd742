// The figures that a quote and its context give, each at every size that it may honestly be read at.
import { matchesOf } from '../../text/text.ts';
import { isForeign, neighbours, type Reading, read } from '../wording.ts';
import { type Figure, figuresIn } from './find.ts';
import { anyOf, SCALE_LETTERS, SCALES, UNITS, type Unit } from './numbers.ts';
import { readingsOf } from './rounding.ts';

export interface Given {
  figure: Figure;
  /** What its value may be multiplied by, the likeliest first. */
  scales: number[];
  /** Its table's caption sets the scale, so as money it holds at `scales[0]` alone. */
  captioned: boolean;
  /** Its own unit, or else those that the text around it names. */
  units: Unit[];
  inTable: boolean;
  /** The terms beside it. */
  beside: Set<string>;
}

const SCALE_WORD = anyOf(SCALES.keys());
const NAMED_SCALE = new RegExp(
  String.raw`(?<![a-z]|\d ?)(${SCALE_WORD})|(?:[$€£(]|\b(?:usd|eur|gbp)) ?([kmb])\b|(?<!\d)['$€£(]000s?\b|\bT(?:EUR\b|€)`,
  'gi',
);
const CAPTION = new RegExp(
  String.raw`(?:^|\(|[$€£] ?|\b(?:amounts|figures|values|numbers|dollars|euros|angaben)(?: \w+){0,2} )in (?:(?:US)?[$€£] ?|[a-z]{3} )?(${SCALE_WORD})`,
  'i',
);
const UNIT_WORD = new RegExp(`(?<![a-z'])${anyOf(UNITS.keys())}|percent`, 'gi');
/** What a caption's scale leaves out. */
const UNSCALED = /\bper\b|\bje\b|\bEPS\b|dividend|price|average/i;

/** The scales that a text names apart from any figure, as a header does: "Revenue ($m)". */
export const scalesNamedIn = (text: string): number[] =>
  matchesOf(text, NAMED_SCALE).map(
    ([, word = '', letter = '']) => SCALES.get(word.toLowerCase()) ?? SCALE_LETTERS[letter.toLowerCase()] ?? 1e3,
  );

const isRow = ({ text }: Reading): boolean => text.includes('|') || /[\d)%] \$?\(?[\d,.]+\)?%?$/.test(text);

/** Numbers that the reading joins or passes over: the cells "595 553", the 256 of "SHA256". */
function piecesOf({ text, figures }: Reading): Figure[] {
  const whole = new Set(figures.map(({ digits }) => digits));
  const runs = new Set([
    ...(text.match(/\d+(?:[.,]\d+)*/g) ?? []),
    ...(text
      .match(/\b\d{1,2}(?:,\d{1,2}\b){2,}/g)
      ?.join()
      .split(',') ?? []),
  ]);
  return [...runs].flatMap((digits) => (whole.has(digits) ? [] : figuresIn(digits, isForeign(text))));
}

/** `texts` are read together: a caption or a header in one holds for the rows of another. */
export function figuresGivenBy(...texts: string[]): Given[] {
  const lines = texts.flatMap((text) => text.split('\n')).map(read);
  const all = lines.map(({ text }) => text).join('\n');
  const named = scalesNamedIn(all);
  const caption = lines.map(({ text }) => (text.includes('|') ? undefined : CAPTION.exec(text))).find(Boolean);
  const captionScale = SCALES.get(caption?.[1]?.toLowerCase() ?? '');
  const implied = [
    ...new Set(matchesOf(all, UNIT_WORD).flatMap(([word]) => UNITS.get(word.toLowerCase().replaceAll('-', ' ')) ?? [])),
  ];
  const header = lines.find(
    ({ text, figures }) => text.includes('|') && figures.every(({ kind }) => kind !== 'amount'),
  );

  return lines.flatMap((line) => {
    const inTable = isRow(line);
    const scaled = inTable && captionScale && !UNSCALED.test(`${header?.text} ${line.text}`) ? [captionScale] : [];
    const given = (figure: Figure, beside: Set<string>): Given => {
      const takesScale = figure.scale === 1 && (!figure.unit || figure.unit.dimension.startsWith('money'));
      const scales = takesScale ? [...new Set([...scaled, 1, ...named])] : [figure.scale];
      const units = figure.unit ? [figure.unit] : implied;
      return { figure, scales, captioned: takesScale && scaled.length > 0, units, inTable, beside };
    };
    return [
      ...line.words.flatMap((word) => (word.figure ? given(word.figure, neighbours(line, word, 2, 'clause')) : [])),
      ...piecesOf(line).map((figure) => given(figure, new Set())),
    ];
  });
}

/** Its sizes without its unit. `asMoney` holds it to its caption. A row too short to show its language may group digits with a point. */
export const sizesOf = ({ figure, scales, captioned }: Given, asMoney = false): number[] =>
  (figure.digits.includes('.') ? readingsOf(figure) : figure.values).flatMap((value) =>
    scales.slice(0, captioned && asMoney ? 1 : undefined).map((scale) => value * scale),
  );
