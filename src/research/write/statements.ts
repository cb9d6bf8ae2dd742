// A paragraph's sentences, each with the citations that stand in it and no others.
import type { PhrasingContent } from 'mdast';
import type { Statement } from '../../domain/report.ts';
import { codeSpan, escapeKeepingSpaces, escapeLineStart } from '../../report/inline.ts';
import { sentenceEnds } from '../../text/sentences.ts';

/** A stretch of text in one style. `start` is its offset in the paragraph's words. */
interface Stretch {
  text: string;
  start: number;
  /** `**`, `*`, both or neither. */
  emphasis: string;
  isCode: boolean;
}

const LONGEST_LEAD_IN_WORDS = 3;
const LONGEST_RANGE = 40;
/** A sentence may open with a name in lower case, such as asyncio. Few abbreviations are this long. */
const END_BEFORE_LOWER_CASE = /(?<=\p{L}{5})(?<!approx|\b(?:bspw|einschl|insbes))\.(?= \p{Ll})/gu;

/** `[F3]`, `[F3, F7]` and `[F3-F5]`. Without its letter and brackets, as in "[2019]" or "(F1)", a number is text. */
const citationPattern = (letter: string): RegExp =>
  new RegExp(
    String.raw`\s*[[【]\^?(${letter}\d{1,6}(?:\s?[,;–-]\s?${letter}?\d{1,6}){0,40})[\]】](?:,(?= ?\[${letter}\d))?`,
    'g',
  );

function idsOf(list: string): number[] {
  return list.split(/[,;]/).flatMap((part) => {
    const [first = 0, last = first] = (part.match(/\d+/g) ?? []).map(Number);
    if (last < first || last - first > LONGEST_RANGE) return [first, last];
    return Array.from({ length: last - first + 1 }, (_, step) => first + step);
  });
}

/** The words without their citations, and where each citation stood. Links lose their address, and images go. */
function flatten(
  nodes: PhrasingContent[],
  letter: string,
): { stretches: Stretch[]; cites: { id: number; at: number }[] } {
  const stretches: Stretch[] = [];
  const cites: { id: number; at: number }[] = [];
  const citation = citationPattern(letter);
  let length = 0;
  const add = (text: string, emphasis: string, isCode = false): void => {
    const last = stretches.at(-1);
    if (last?.emphasis === emphasis && !last.isCode && !isCode) last.text += text;
    else if (text) stretches.push({ text, start: length, emphasis, isCode });
    length += text.length;
  };
  const addText = (text: string, emphasis: string): void => {
    for (const [index, part] of text.replace(/\s+/g, ' ').split(citation).entries()) {
      if (index % 2 === 0) add(part, emphasis);
      else cites.push(...idsOf(part).map((id) => ({ id, at: length })));
    }
  };
  const walk = (node: PhrasingContent, emphasis: string): void => {
    if (node.type === 'inlineCode') add(node.value, emphasis, true);
    else if (node.type === 'break') add(' ', emphasis);
    else if (node.type === 'footnoteReference' || node.type === 'linkReference') {
      const [label = ''] =
        'children' in node ? node.children.map((child) => ('value' in child ? child.value : '')) : [];
      addText([...new Set([label, node.label])].map((name) => (name ? `[${name}]` : '')).join(''), emphasis);
    } else if ('value' in node) addText(node.value.replace(/^<br\s*\/?>$/i, ' '), emphasis);
    else if ('children' in node && node.type !== 'delete') {
      const own = node.type === 'strong' ? '**' : node.type === 'emphasis' ? '*' : '';
      for (const child of node.children) walk(child, (emphasis + own).slice(0, 3));
    }
  };
  for (const node of nodes) walk(node, '');
  return { stretches, cites };
}

/** Emphasis runs on over the code within it. */
function markdownOf(stretches: Stretch[], start: number, end: number): string {
  const runs: { markdown: string; emphasis: string }[] = [];
  for (const { text, start: from, emphasis, isCode } of stretches) {
    const inside = text.slice(Math.max(0, start - from), Math.max(0, end - from));
    const words = inside.trim();
    const markdown = isCode && words ? codeSpan(words) : inside.replace(words, escapeKeepingSpaces);
    const last = runs.at(-1);
    if (last?.emphasis === emphasis) last.markdown += markdown;
    else runs.push({ markdown, emphasis });
  }
  const parts = runs.map(({ markdown, emphasis }) =>
    markdown.replace(markdown.trim(), (words) => words && `${emphasis}${words}${emphasis}`),
  );
  return escapeLineStart(parts.join('').trim());
}

/** Citations with no words give one statement with empty text. */
export function statementsIn(nodes: PhrasingContent[], letter: string): Statement[] {
  const { stretches, cites } = flatten(nodes, letter);
  const words = stretches.map(({ text, isCode }) => (isCode ? 'X'.repeat(text.length) : text)).join('');
  // A short bold lead-in belongs to the sentence that it introduces.
  const [first] = stretches;
  const leadIn =
    first?.emphasis === '**' &&
    first.text.split(' ').length <= LONGEST_LEAD_IN_WORDS &&
    !cites.some(({ at }) => at <= first.text.length);
  // A stop beside a citation is no abbreviation's, also after "ms".
  const citedStops = cites.flatMap(({ at }) =>
    [at, at + 1].filter((end) => /^[.!?] \p{L}/u.test(words.slice(end - 1, end + 2))),
  );
  const lowerCaseStops = [...words.matchAll(END_BEFORE_LOWER_CASE)].map(({ index }) => index + 1);
  const ends = [...new Set([...sentenceEnds(words), ...citedStops, ...lowerCaseStops])]
    .sort((a, b) => a - b)
    .filter((end) => !leadIn || end > first.text.length + 1 || end === words.length);
  const statements = ends.map((end, index) => {
    const start = ends[index - 1] ?? -1;
    const ids = cites.filter(({ at }) => at > start && at <= end).map(({ id }) => id);
    return { text: markdownOf(stretches, start, end), ids: [...new Set(ids)] };
  });
  return statements.filter(({ text, ids }) => text || ids.length > 0);
}
