// The report's Markdown. Code alone numbers the footnotes, writes the links and builds the source list.

import { sectionConfidence } from '../checks/corroboration.ts';
import type { Learning, Source, Tier } from '../domain/result.ts';
import type { Usage } from '../domain/usage.ts';
import { codeSpan, inert, literal, markers } from './inline.ts';
import { sourceLink } from './links.ts';

export interface Changes {
  since: string;
  added: Learning[];
  changed: { learning: Learning; was: Learning }[];
  /** As the earlier run had them. */
  removed: { learning: Learning; source: Source | undefined }[];
}

export interface ReportContent {
  title: string;
  /** Plain text that a reader must see first: that this is a digest, or what a partial report lacks. */
  caveats: string[];
  /** Markdown that is safe already, with `[^id]` markers. So are the sections' bodies. */
  summary: string;
  sections: { heading: string; body: string }[];
  disagreements: [number, number][];
  openQuestions: string[];
  changes?: Changes;
  learnings: Learning[];
  /** The learnings whose quotes are source code. */
  codeIds: Set<number>;
  sources: Source[];
  qualityThreshold: number;
  usage: Usage;
  date: Date;
}

const TIER_HEADINGS: Record<Tier, string> = {
  authoritative: 'Authoritative',
  reputable: 'Reputable',
  neutral: 'Neutral',
  questionable: 'Questionable',
};

const day = (isoDate: string): string => isoDate.slice(0, 10);
export const bullets = (lines: string[]): string => lines.map((line) => `- ${line}`).join('\n');
export const blocks = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');
export const under = (heading: string, body: string): string => body && `${heading}\n\n${body}`;

/** In order of first use. Code, where a marker is only text, is passed over. */
export function citedIds(markdown: string): number[] {
  const found = [...markdown.matchAll(/\\.|(`+)(?!`).*?(?<!`)\1(?!`)|\[\^(\d+)\]/gs)];
  return [...new Set(found.flatMap(([, , id]) => (id ? Number(id) : [])))];
}

export const statedClaim = ({ id, claim }: Learning): string => `${inert(claim)}${markers([id])}`;

export const spendFacts = ({ costUsd, totalTokens }: Usage): string[] => [
  `${totalTokens.toLocaleString('en')} tokens`,
  costUsd === null ? 'cost unknown' : `$${costUsd.toFixed(costUsd > 0 && costUsd < 0.1 ? 4 : 2)}`,
];

function factsLine({ date, sources, qualityThreshold, usage }: ReportContent, usedCount: number): string {
  const facts = [
    day(date.toISOString()),
    `${usedCount} of ${sources.length} sources used`,
    `quality threshold ${qualityThreshold}`,
    ...spendFacts(usage),
  ];
  return `*${facts.join(' · ')}*`;
}

function sourceLine(source: Source): string {
  const notes = [
    URL.parse(source.url)?.hostname.replace(/^www\./, ''),
    `score ${source.score.toFixed(2)}`,
    source.publishedAt ? `published ${day(source.publishedAt)}` : 'undated',
    source.partial && 'only its start was read',
    source.transcribed && "a model's transcription of an image",
  ];
  return `${sourceLink(source)} — ${literal(notes.filter(Boolean).join(', '))}`;
}

function sourceList(sources: Source[]): string {
  const groups = Object.entries(TIER_HEADINGS).map(([tier, heading]) =>
    under(`### ${heading}`, bullets(sources.filter((source) => source.tier === tier).map(sourceLine))),
  );
  return under('## Sources', blocks(...groups));
}

function changeList({ since, added, changed, removed }: Changes): string {
  const nowAndThen = changed.map(
    ({ learning, was }) => `${statedClaim(learning)} It used to say: “${inert(was.quote)}”`,
  );
  const gone = removed.map(
    ({ learning, source }) => `“${inert(learning.quote)}”${source ? ` — ${sourceLink(source)}` : ''}`,
  );
  const body = blocks(
    under('### New', bullets(added.map(statedClaim))),
    under('### Changed', bullets(nowAndThen)),
    under('### Quotes that are gone', bullets(gone)),
  );
  return under(`## What changed since ${day(since)}`, body || '*Nothing new was found, and no quote is gone.*');
}

/** Those that touch what the report says. Each brings in a new side, or many figures would make every pair. */
function disputesToShow({ disagreements, summary, sections }: ReportContent): [number, number][] {
  const cited = new Set([summary, ...sections.map(({ body }) => body)].flatMap(citedIds));
  const shown = new Set<number>();
  return disagreements.filter((pair) => {
    if (!pair.some((id) => cited.has(id)) || pair.every((id) => shown.has(id))) return false;
    for (const id of pair) shown.add(id);
    return true;
  });
}

export function composeReport(content: ReportContent): string {
  const learnings = new Map(content.learnings.map((learning) => [learning.id, learning]));
  const lookUp = (ids: number[]): Learning[] => ids.flatMap((id) => learnings.get(id) ?? []);
  const sourceOf = ({ sourceId }: Learning): Source => content.sources.find(({ id }) => id === sourceId) as Source;

  const footnoted = new Set<Learning>();
  const withFootnotes = (part: string): string => {
    const firstUsed = lookUp(citedIds(part)).filter((learning) => !footnoted.has(learning));
    const footnotes = firstUsed.map((learning) => {
      footnoted.add(learning);
      const source = sourceOf(learning);
      const quote = content.codeIds.has(learning.id) ? codeSpan(learning.quote) : `“${inert(learning.quote)}”`;
      return `[^${learning.id}]: ${quote} — ${sourceLink(source, learning)}${source.transcribed ? ' (transcribed)' : ''}`;
    });
    return blocks(part, footnotes.join('\n'));
  };

  const sections = content.sections.map(({ heading, body }, at) =>
    blocks(
      `## ${inert(heading) || `Part ${at + 1}`}`,
      `*Confidence: ${sectionConfidence(lookUp(citedIds(body)))}*`,
      body,
    ),
  );
  const side = (learning: Learning): string =>
    `${statedClaim(learning)} (${sourceLink(sourceOf(learning))}, ${sourceOf(learning).tier})`.replace(
      /(?<!\\)\|/g,
      '\\|',
    );
  const disputes = disputesToShow(content).map((pair) => `| ${lookUp(pair).map(side).join(' | ')} |`);
  const parts = [
    content.changes && changeList(content.changes),
    content.changes ? under('## Summary', content.summary) : content.summary,
    ...sections,
    disputes.length > 0 && under('## Disagreements', ['| One source | Another |', '|---|---|', ...disputes].join('\n')),
    under('## Open questions', bullets(content.openQuestions.map(inert))),
  ].map((part) => part && withFootnotes(part));

  const used = content.sources.filter((source) => [...footnoted].some(({ sourceId }) => sourceId === source.id));
  const head = [`# ${inert(content.title)}`, factsLine(content, used.length)];
  return `${blocks(...head, ...content.caveats.map((caveat) => `> ${literal(caveat)}`), ...parts, sourceList(used))}\n`;
}
