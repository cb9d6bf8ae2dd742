// One page of a run's result, as text and as structuredContent. Each is complete alone and within the limit.
import type { CallToolResult } from '@modelcontextprotocol/server';
import { usageError } from '../domain/errors.ts';
import { describeAccess } from '../domain/privacy.ts';
import { isUnderWay, type Learning, type ResearchResult, type Source } from '../domain/result.ts';
import { type Caller, LOCAL_CALLER, type RunResult } from '../domain/service.ts';
import { describeLocation } from '../report/links.ts';
import { counted, describeEstimate, describeUsage, isDigest } from '../report/status-text.ts';
import { budgetThatStopped } from '../runs/budgets.ts';
import { DETAILS_ROOM, itemsThatFit, pagesOfList, pagesOfText, REPLY_LIMIT, shrink, sizeOf } from './fit.ts';
import { pageAt, reply, warningLines } from './tool.ts';

export const PARTS = ['report', 'learnings', 'sources', 'thinking', 'table', 'data'] as const;

export interface View {
  part: (typeof PARTS)[number];
  page: number;
  responseFormat: 'markdown' | 'json';
}

type Details = Omit<ResearchResult, View['part'] | 'basis' | 'visitedUrls' | 'changes' | 'searchSuggestions'>;

const BEYOND_A_DIGEST =
  'No model took part, so this is only a digest of quotes. For a written, checked report, call find-evidence with the question and your own searches, and then submit-report.';

export const collectStep = (runId: string): string =>
  `The run is still going. Call get-research with ${JSON.stringify({ runId })} to wait for its report.`;

function nextStep({ runId, status, error, yours }: RunResult, { part, page }: View, pageCount: number): string | null {
  const get = (args: object): string => `get-research with ${JSON.stringify({ runId, ...args })}`;
  if (page < pageCount) return `Call ${get({ ...(part !== 'report' && { part }), page: page + 1 })} for the next page.`;
  if (isUnderWay(status)) return collectStep(runId);
  if (!yours && status !== 'completed')
    return 'Only its owner can continue this run. Ask its question yourself: what it read is reused.';
  const budget = budgetThatStopped(error);
  if (budget && status === 'partial')
    return `The report names what is missing. To fill the gap, call ${get({ resume: true })} and a larger "${budget}".`;
  switch (status) {
    case 'needs-answers':
      return 'Put the questions to the user, then repeat the call with "answers", in order. An empty list skips them.';
    case 'needs-approval':
      return `Show the user the plan and the estimate. To approve, call ${get({ resume: true })}, adding "plan" to replace its sub-questions.`;
    case 'needs-report':
      return `The run waits for your report. Search on with find-evidence, or send it to submit-report, each with ${JSON.stringify({ runId })}.`;
    case 'partial':
      return `The report names what is missing. To fill the gap, call ${get({ resume: true })}.`;
    case 'paused':
    case 'failed':
      return `Nothing is lost. Once the cause is dealt with, call ${get({ resume: true })}.`;
    case 'no-evidence':
      return "Nothing was found to cite. Follow the error's advice, and ask again.";
    default:
      return null;
  }
}

function footer(details: Details, { learnings, sources }: ResearchResult): string[] {
  const { runId, status, error, questions, warnings, files, relatedQuestions, usage } = details;
  const found = `${counted(learnings.length, 'finding')} from ${counted(sources.length, 'source')}`;
  return [
    `Run ${runId}: ${status}. ${found}; ${describeUsage(usage)}.`,
    ...(error ? [`Cause: ${error.message}`] : []),
    ...questions.map((question, index) => `Question ${index + 1}: ${question}`),
    ...(status === 'needs-approval'
      ? (details.plan?.questions ?? []).map(({ id, text }) => `Sub-question ${id}: ${text}`)
      : []),
    ...(details.estimate ? [describeEstimate(details.estimate)] : []),
    ...warningLines(warnings),
    ...(files.length > 0 ? [`Saved: ${files.join(', ')}`] : []),
    ...(relatedQuestions.length > 0 ? [`Related: ${relatedQuestions.join(' | ')}`] : []),
  ];
}

const learningText = ({ id, claim, quote, sourceId, location, support, confidence }: Learning): string =>
  `${id}. ${claim}\n   “${quote}” (source ${sourceId}${describeLocation(location)}; ${support}; ${confidence} confidence)`;

const sourceText = ({ id, title, url, tier, score, relevance }: Source): string =>
  `${id}. ${title} <${url}> (${tier}, score ${score}, relevance ${relevance})`;

/** `content` is the part's own field in the reply, and `beside` any others that go with it. */
type Page = { content: unknown; beside?: object; text: string; pageCount: number };

/** A table comes row by row. Data that needs several pages comes as its JSON text, since half of it would fit no schema. */
function pageOfFilled(
  { table, data = null, basis }: ResearchResult,
  { part, page }: Omit<View, 'responseFormat'>,
): Page {
  if (part === 'table' && table) {
    const pages = pagesOfList(table.rows);
    const content = { columns: table.columns, rows: pageAt(pages, page) };
    return { content, text: JSON.stringify(content), pageCount: pages.length };
  }
  if (part === 'table' || !basis) throw usageError(`This run has no ${part}. Leave out "part" to see where it stands.`);
  const pages = pagesOfText(JSON.stringify({ data, basis }));
  const text = pageAt(pages, page);
  if (pages.length === 1) return { content: data, beside: { basis }, text, pageCount: 1 };
  return { content: undefined, beside: { dataText: text }, text, pageCount: pages.length };
}

function pageOf(result: ResearchResult, { part, page }: View): Page {
  if (part === 'table' || part === 'data') return pageOfFilled(result, { part, page });
  if (part === 'report' || part === 'thinking') {
    const pages = pagesOfText(result[part] ?? '');
    return { content: pageAt(pages, page), text: pageAt(pages, page), pageCount: pages.length };
  }
  const pages = pagesOfList<Learning | Source>(result[part]);
  const content = pageAt(pages, page);
  const text = content.map((item) => ('claim' in item ? learningText(item) : sourceText(item))).join('\n');
  return { content, text, pageCount: pages.length };
}

/** Gives the room that a page of the report leaves to the result's other parts, in order of use to the caller. */
function fillRoom(structured: Record<string, unknown>, result: ResearchResult): void {
  const room = (): number => REPLY_LIMIT - sizeOf(structured);
  // Google's terms allow these only unmodified, so they are never cut.
  const suggestions = { searchSuggestions: result.searchSuggestions };
  if (sizeOf(suggestions) <= room()) Object.assign(structured, suggestions);
  // Programs read these, so they come whole or not at all.
  for (const whole of [{ data: result.data, basis: result.basis }, { table: result.table }]) {
    if (sizeOf(whole) <= room()) Object.assign(structured, whole);
  }
  structured.sources = itemsThatFit(result.sources, room());
  if (result.changes) {
    const changes = structured.changes as typeof result.changes;
    for (const kind of ['changed', 'removed', 'added'] as const)
      changes[kind] = itemsThatFit(result.changes[kind], room());
  }
  if (result.thinking && room() > 1000) structured.thinking = shrink(result.thinking, room() / 2);
  structured.learnings = itemsThatFit(result.learnings, room());
  structured.visitedUrls = itemsThatFit(result.visitedUrls, room());
}

export function runReply(
  result: RunResult,
  view: View,
  { remote }: Pick<Caller, 'remote'> = LOCAL_CALLER,
): CallToolResult {
  const { report, learnings, sources, visitedUrls, thinking, changes, searchSuggestions, table, data, basis, ...rest } =
    result;
  const details: Details = shrink(rest, DETAILS_ROOM);
  const { content, beside, text, pageCount } = pageOf(result, view);
  const next = nextStep(result, view, pageCount) ?? (isDigest(result) ? BEYOND_A_DIGEST : null);
  const lists = { learnings, sources, visitedUrls, warnings: result.warnings, ...changes };
  const structured = {
    ...details,
    ...{ report: '', learnings: [], sources: [], visitedUrls: [], thinking: null },
    ...(changes && { changes: { added: [], changed: [], removed: [] } }),
    [view.part]: content,
    ...beside,
    page: view.page,
    pageCount,
    counts: Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, list.length])),
    nextStep: next,
  };
  if (view.part === 'report') fillRoom(structured, result);

  const lines = [
    ...(pageCount > 1 ? [`Page ${view.page} of ${pageCount}.`] : []),
    ...footer(details, result),
    ...(remote ? [describeAccess(result)] : []),
    ...(thinking && view.part === 'report'
      ? ['The model\'s reasoning is in get-research, with "part": "thinking".']
      : []),
    ...(table && view.part === 'report' ? ['The whole table is in get-research, with "part": "table".'] : []),
    ...(basis && view.part === 'report' ? ['The data and its basis are in get-research, with "part": "data".'] : []),
    ...(next ? [next] : []),
  ];
  const markdown = [text.trimEnd(), shrink(lines.join('\n'), REPLY_LIMIT - text.length - 10)]
    .filter(Boolean)
    .join('\n\n---\n');
  const withSuggestions = [markdown, searchSuggestions].filter(Boolean).join('\n\n');
  const asMarkdown = withSuggestions.length <= REPLY_LIMIT ? withSuggestions : markdown;
  return reply(
    view.responseFormat === 'json' ? JSON.stringify(structured) : asMarkdown,
    structured,
    result.status === 'failed',
  );
}
