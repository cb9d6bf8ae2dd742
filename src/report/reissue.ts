// An earlier report's text as a refresh's: with today's facts, list of changes and footnotes, and not a word else changed.
import type { RootContent } from 'mdast';
import { type Changes, changeList } from './changes.ts';
import { assembleReport, type ReportFrame } from './compose.ts';
import { parseMarkdown } from './export/markdown.ts';
import { blocks, under } from './inline.ts';
import { ENGLISH_LABELS, type Labels } from './labels.ts';

const isSection = (node: RootContent | undefined): boolean => node?.type === 'heading' && node.depth === 2;

/** A translation may put the date anywhere in the heading. */
const opensChanges = (heading: string, labels: Labels): boolean =>
  [labels, ENGLISH_LABELS].some(
    ({ changedSince }) => heading.replace(/\d{4}-\d\d-\d\d/, '{0}') === `## ${changedSince}`,
  );

/** It reads the reports of release 0.1.0 too, whose footnotes follow each section. */
export function reissueReport(markdown: string, frame: ReportFrame & { changes: Changes }): string {
  const { labels, changes } = frame;
  const textOf = ({ position }: RootContent): string => markdown.slice(position?.start.offset, position?.end.offset);
  const [title, _facts, ...rest] = parseMarkdown(markdown).children.filter(({ type }) => type !== 'footnoteDefinition');
  const caveatCount = [...rest, undefined].findIndex((node) => node?.type !== 'blockquote');
  const sourcesAt = rest.findLastIndex((node) => textOf(node) === `## ${ENGLISH_LABELS.sources}`);
  const body = rest.slice(caveatCount, sourcesAt < 0 ? undefined : sourcesAt);

  const [first] = body;
  const wasRefresh = first !== undefined && opensChanges(textOf(first), labels);
  const kept = wasRefresh ? body.slice([...body.slice(1), first].findIndex(isSection) + 1) : body;
  const text = blocks(...kept.map(textOf));
  return assembleReport(frame, {
    title: title ? textOf(title) : '',
    notes: rest.slice(0, caveatCount).map(textOf),
    text: blocks(changeList(changes, labels), isSection(kept[0]) ? text : under(`## ${labels.summary}`, text)),
  });
}
