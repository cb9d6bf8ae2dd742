// Word stores no clause numbers, only the rules to count them by.
import { childAt, childrenOf, keyedBy, type Xml } from '../../xml.ts';
import type { ParagraphStyle } from '../html/write.ts';
import { type NumeralStyle, numeral } from '../numerals.ts';
import { isOn, valueAt } from '../ooxml/package.ts';
import { inFont } from '../symbols.ts';
import { type StyleChain, settingIn } from './styles.ts';

const NUMERALS: Record<string, NumeralStyle> = {
  ...{ decimalZero: '01', lowerLetter: 'a', upperLetter: 'A', lowerRoman: 'i', upperRoman: 'I' },
  ...{ russianLower: 'а', russianUpper: 'А' },
};
const LEVELS = 9;

/** Call the result once for each paragraph, in order, with the paragraph and its styles. */
export function readNumbering(root: Xml | undefined, styles: StyleChain): (chain: Xml[]) => ParagraphStyle {
  const lists = keyedBy('numId', childrenOf(root, 'num'));
  const schemes = keyedBy('abstractNumId', childrenOf(root, 'abstractNum'));
  /** Lists of one scheme count on from each other, unless one of them restarts. */
  const counters = new Map<Xml, (number | undefined)[]>();
  const restarted = new Set<Xml>();

  const listOf = (chain: Xml[]): Xml | undefined =>
    lists.get(settingIn(chain, 'pPr', 'numPr', 'numId')?.attributes.val);
  const schemeOf = (list: Xml | undefined): Xml | undefined => schemes.get(valueAt(list, 'abstractNumId'));
  const atLevel = (parent: Xml, name: string, level: number): Xml | undefined =>
    childrenOf(parent, name).find(({ attributes }) => Number(attributes.ilvl) === level);

  return (chain) => {
    const list = listOf(chain);
    const scheme = schemeOf(listOf(styles(valueAt(schemeOf(list), 'numStyleLink')))) ?? schemeOf(list);
    if (!list || !scheme) return {};
    const ruleAt = (level: number): Xml | undefined =>
      childAt(atLevel(list, 'lvlOverride', level), 'lvl') ?? atLevel(scheme, 'lvl', level);
    const restartAt = (level: number): Xml | undefined => childAt(atLevel(list, 'lvlOverride', level), 'startOverride');
    const startAt = (level: number): number =>
      Number(restartAt(level)?.attributes.val ?? valueAt(ruleAt(level), 'start') ?? 0);
    const tiedToStyle = childrenOf(scheme, 'lvl').find(
      (it) => chain[1] && valueAt(it, 'pStyle') === chain[1].attributes.styleId,
    );
    const depth = Number(settingIn(chain, 'pPr', 'numPr', 'ilvl')?.attributes.val ?? tiedToStyle?.attributes.ilvl ?? 0);
    const rule = ruleAt(depth);
    if (!rule || depth >= LEVELS) return {};

    const counts = counters.get(scheme) ?? [];
    counters.set(scheme, counts);
    const restart = restartAt(depth);
    if (restart && !restarted.has(restart)) counts[depth] = undefined;
    if (restart) restarted.add(restart);
    for (let level = 0; level < LEVELS; level++) {
      if (level < depth) counts[level] ??= startAt(level);
      else if (level === depth) counts[level] = (counts[level] ?? startAt(level) - 1) + 1;
      else if (depth < Number(valueAt(ruleAt(level), 'lvlRestart') ?? level)) counts[level] = undefined;
    }

    const pattern = valueAt(rule, 'lvlText') ?? '';
    if (valueAt(rule, 'numFmt') === 'bullet')
      return { bullet: inFont(pattern, childAt(rule, 'rPr', 'rFonts')?.attributes.ascii), depth };
    const label = pattern.replace(/%([1-9])/g, (_, digit) => {
      const format = valueAt(ruleAt(digit - 1), 'numFmt') ?? '';
      const style = isOn(childAt(rule, 'isLgl')) && format !== 'decimalZero' ? '1' : NUMERALS[format];
      return format === 'none' ? '' : numeral(counts[digit - 1] ?? startAt(digit - 1), style);
    });
    return { label };
  };
}
