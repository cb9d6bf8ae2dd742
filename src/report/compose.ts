// A report's Markdown. Code alone numbers the footnotes, writes the links and builds the source list.
import { sectionConfidence } from '../checks/corroboration.ts';
import type { Block, ListItem, Report, Statement } from '../domain/report.ts';
import type { Learning, Source } from '../domain/result.ts';
import type { Usage } from '../domain/usage.ts';
import { readContext } from '../text/context.ts';
import { type Changes, changeList, statedClaim } from './changes.ts';
import { blocks, bullets, codeBlock, inert, literal, markers, under } from './inline.ts';
import { CLOSING_HEADINGS, ENGLISH_LABELS, filled, type Labels } from './labels.ts';
import { sourceLink } from './links.ts';
import { listQuotes, markdownTable, type Quoted, rowsAsWords, rowsInTable } from './quotes.ts';
import { describeCost, isDigest } from './status-text.ts';
import { blocksIn, idsIn, statementsOf } from './structure.ts';

export interface OpenQuestion {
  text: string;
  isPartlyAnswered: boolean;
  /** What is lacking, and where to look. */
  advice?: string;
  queries: string[];
}

/** What stands around a report's text. */
export interface ReportFrame {
  labels: Labels;
  /** Plain text that a reader must see first: that this is a digest, or what a partial report lacks. */
  caveats: string[];
  learnings: Quoted[];
  sources: Source[];
  qualityThreshold: number;
  usage: Usage;
  date: Date;
}

export interface ReportContent extends ReportFrame {
  /** Checked, and citing by the learnings' ids. */
  report: Report;
  question: string;
  disagreements: [number, number][];
  openQuestions: OpenQuestion[];
  changes?: Changes;
}

type ClosingHeading = 'disagreements' | 'openQuestions' | 'sources';

const TIERS = ['authoritative', 'reputable', 'neutral', 'questionable'] as const;
const AUTHORS_NAMED = 3;

const day = (isoDate: string): string => isoDate.slice(0, 10);
const indented = (text: string, spaces: number): string => text.replace(/^(?=.)/gm, ' '.repeat(spaces));
const stated = ({ text, ids }: Statement): string => `${text}${markers(ids.toSorted((a, b) => a - b))}`;

/** In order of first use. Code, where a marker is only text, is passed over. */
export function citedIds(markdown: string): number[] {
  const found = [...markdown.matchAll(/\\.|(`+)(?!`).*?(?<!`)\1(?!`)|\[\^(\d+)\]/gs)];
  return [...new Set(found.flatMap(([, , id]) => (id ? Number(id) : [])))];
}

export const spendFacts = (usage: Usage, labels = ENGLISH_LABELS): string[] => [
  // In many languages, a comma between digits is the decimal sign.
  filled(
    labels.tokens,
    usage.totalTokens.toLocaleString('en', { useGrouping: labels.legend === ENGLISH_LABELS.legend }),
  ),
  describeCost(usage, labels.costUnknown),
];

function factsLine({ date, sources, qualityThreshold, usage, labels }: ReportFrame, usedCount: number): string {
  const facts = [
    day(date.toISOString()),
    filled(labels.sourcesUsed, usedCount, sources.length),
    filled(labels.threshold, qualityThreshold),
    ...spendFacts(usage, labels),
  ];
  return `*${facts.join(' · ')}*`;
}

/** Programs look for these headings, so they stay English. The comment gives pages and exports the reader's word. */
function closingSection(name: ClosingHeading, labels: Labels, body: string): string {
  const translation = labels[name] === ENGLISH_LABELS[name] ? '' : `\n<!-- heading: ${labels[name]} -->`;
  return under(`## ${ENGLISH_LABELS[name]}${translation}`, body);
}

function sourceLine(source: Source, labels: Labels): string {
  const { authors, venue, doi } = source;
  const notes = [
    `${authors.slice(0, AUTHORS_NAMED).join('; ')}${authors.length > AUTHORS_NAMED ? ' et al.' : ''}`,
    venue,
    doi && `doi:${doi}`,
    URL.parse(source.url)?.hostname.replace(/^www\./, ''),
    filled(labels.score, source.score.toFixed(2)),
    source.publishedAt ? filled(labels.published, day(source.publishedAt)) : labels.undated,
    source.partial && labels.onlyStart,
    source.abstractOnly && labels.onlyAbstract,
    source.transcribed && labels.transcribed,
  ];
  return `${retraction(source, labels)}${sourceLink(source)} — ${literal(notes.filter(Boolean).join(', '))}`;
}

const retraction = ({ retracted }: Source, labels: Labels): string => (retracted ? `**${labels.retracted}:** ` : '');

function sourceList(sources: Source[], labels: Labels, note?: string): string {
  const groups = TIERS.map((tier) => {
    const lines = sources.filter((source) => source.tier === tier).map((source) => sourceLine(source, labels));
    return under(`### ${labels[tier]}`, bullets(lines));
  });
  return closingSection('sources', labels, blocks(note, ...groups));
}

function footnote(learning: Quoted, source: Source, labels: Labels, isQuotedAbove: boolean): string {
  const { id, form, quote, context } = learning;
  const [, ...headings] = readContext(context).place;
  const origin = [
    `${retraction(source, labels)}${sourceLink(source, learning)}`,
    // A sheet's heading is its name, which the link gives.
    headings.length > 0 && !(learning.location && 'sheet' in learning.location) && literal(headings.at(-1) ?? ''),
    source.transcribed && labels.transcribed,
  ];
  const from = origin.filter(Boolean).join(', ');
  if (isQuotedAbove) return `[^${id}]: ${from}`;
  if (form === 'prose') return `[^${id}]: “${inert(quote)}” — ${from}`;
  const shown = form === 'code' ? codeBlock(quote) : rowsInTable([learning], { cited: false });
  return `[^${id}]: ${from}\n\n${indented(shown, 4)}\n`;
}

/** Those that touch what the report says. Each brings in a new side, or many figures would make every pair. */
function disputesToShow({ disagreements, report }: ReportContent): [number, number][] {
  const cited = new Set(idsIn(blocksIn(report)));
  const shown = new Set<number>();
  return disagreements.filter((pair) => {
    if (!pair.some((id) => cited.has(id)) || pair.every((id) => shown.has(id))) return false;
    for (const id of pair) shown.add(id);
    return true;
  });
}

function openQuestionLine({ text, isPartlyAnswered, advice, queries }: OpenQuestion, labels: Labels): string {
  // Where a part was found and the rest is named, the queries would tell the reader nothing more.
  const searched = !(isPartlyAnswered && advice) && queries.map((query) => `“${literal(query)}”`).join(', ');
  const notes = [
    isPartlyAnswered && labels.partlyAnswered,
    advice && literal(advice),
    searched && filled(labels.searchedFor, searched),
  ];
  return [literal(text), ...notes].filter(Boolean).join(' ');
}

function listLines(items: ListItem[]): string {
  const counts: number[] = [];
  const lines = items.map(({ level: wanted, numbered, statements }) => {
    // An item whose parent was dropped moves up.
    const level = Math.min(wanted, counts.length);
    counts.splice(level, counts.length, (counts[level] ?? 0) + 1);
    return indented(`${numbered ? `${counts[level]}.` : '-'} ${statements.map(stated).join(' ')}`, 4 * level);
  });
  return lines.join('\n');
}

function renderBlock(block: Block, lookUp: (ids: number[]) => Quoted[], labels: Labels): string {
  switch (block.kind) {
    case 'paragraph':
      return block.statements.map(stated).join(' ');
    case 'subheading':
      return `### ${stated(block.heading)}`;
    case 'list':
      return listLines(block.items);
    case 'table':
      return markdownTable(block.rows.map((row, at) => row.map((cell) => stated(cell) || (at > 0 ? '—' : ''))));
    case 'code':
      return blocks(codeBlock(block.code, block.language), markers(block.ids) || `*${labels.ownCode}*`);
    case 'quotes':
      return listQuotes(lookUp(block.ids), block.withTopics);
  }
}

const hasReasoning = (report: Report): boolean =>
  blocksIn(report).some(
    (block) =>
      (block.kind === 'paragraph' || block.kind === 'list') && statementsOf(block).some(({ ids }) => ids.length === 0),
  );

/** The text comes first and unbroken. The quotes follow the list of sources, as footnotes. The parts are Markdown. */
export function assembleReport(
  frame: ReportFrame,
  { title, notes = [], text, onSources }: { title: string; notes?: string[]; text: string; onSources?: string },
): string {
  const { labels, sources } = frame;
  const cited = new Set(citedIds(text));
  const footnoted = frame.learnings.filter(({ id }) => cited.has(id)).sort((a, b) => a.id - b.id);
  const sourceOf = ({ sourceId }: Learning): Source => sources.find(({ id }) => id === sourceId) as Source;
  const used = sources.filter((source) => footnoted.some(({ sourceId }) => sourceId === source.id));
  const whole = blocks(
    title,
    factsLine(frame, used.length),
    ...notes,
    ...frame.caveats.map((caveat) => `> ${literal(caveat)}`),
    text,
    sourceList(used, labels, onSources),
    footnoted.map((learning) => footnote(learning, sourceOf(learning), labels, isDigest({ report: title }))).join('\n'),
  );
  return `${whole.trimEnd()}\n`;
}

export function composeReport(content: ReportContent): string {
  const { report, labels, changes } = content;
  const learnings = new Map(content.learnings.map((learning) => [learning.id, learning]));
  const lookUp = (ids: number[]): Quoted[] => ids.flatMap((id) => learnings.get(id) ?? []);
  const sourceOf = ({ sourceId }: Learning): Source => content.sources.find(({ id }) => id === sourceId) as Source;
  const render = (some: Block[]): string => blocks(...some.map((block) => renderBlock(block, lookUp, labels)));

  const confidences = report.sections.map(({ blocks: body }) => {
    const cited = lookUp(idsIn(body));
    // Nothing has weighed a section that only quotes.
    const isWritten = body.some(({ kind }) => kind !== 'quotes');
    return isWritten && cited.length > 0 && filled(labels.confidence, labels[sectionConfidence(cited)]);
  });
  // A level that every section shares is said once.
  const [shared, other] = new Set(confidences.filter(Boolean));
  const onSources = shared ? `*${other ? '' : `${shared}. `}${labels.confidenceMeans}*` : undefined;
  const sections = report.sections.map(({ heading, blocks: body }, at) => {
    return blocks(
      `${CLOSING_HEADINGS.includes(heading.text) ? '###' : '##'} ${stated(heading) || filled(labels.part, at + 1)}`,
      other && confidences[at] && `*${confidences[at]}*`,
      render(body),
    );
  });
  const said = (learning: Quoted): string =>
    learning.form === 'rows' && learning.claim.includes('|')
      ? `${literal(rowsAsWords(learning))}${markers([learning.id])}`
      : statedClaim(learning);
  const side = (learning: Quoted): string =>
    `${said(learning)} (${sourceLink(sourceOf(learning))}, ${labels[sourceOf(learning).tier].toLowerCase()})`;
  const disputes = disputesToShow(content).map((pair) => lookUp(pair).map(side));
  const disputeTable =
    disputes.length > 0 ? markdownTable([[labels.oneSource, labels.anotherSource], ...disputes]) : '';
  const text = blocks(
    changes && changeList(changes, labels),
    changes ? under(`## ${labels.summary}`, render(report.summary)) : render(report.summary),
    hasReasoning(report) && `*${labels.legend}*`,
    ...sections,
    closingSection('disagreements', labels, disputeTable),
    closingSection('openQuestions', labels, bullets(content.openQuestions.map((one) => openQuestionLine(one, labels)))),
  );
  const title = `# ${stated(report.title) || inert(content.question.slice(0, 200))}`;
  return assembleReport(content, { title, text, onSources });
}
