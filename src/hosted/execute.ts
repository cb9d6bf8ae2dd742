// A provider's own searched answer. Nothing in it is checked, so nothing in it enters the knowledge base.

import { baseScore, sourceScore } from '../checks/source-score.ts';
import {
  budgetReached,
  costsOneStep,
  isBudgetReached,
  type Notice,
  noticeOf,
  ResearchError,
} from '../domain/errors.ts';
import type { Execution } from '../domain/execution.ts';
import { filtersOf, isUrl, type SourceFilters } from '../domain/filters.ts';
import type { Image, Page } from '../domain/pages.ts';
import { NO_PAPER } from '../domain/papers.ts';
import type { CallContext, HostedAnswer, HostedAnswerer, HostedRequest } from '../domain/providers.ts';
import { emptyOutcome, type Outcome, type Source } from '../domain/result.ts';
import type { Run } from '../domain/run.ts';
import { summariseUsage } from '../domain/usage.ts';
import { composeHostedReport } from '../report/hosted-report.ts';
import { Budget, TOKENS_PER_IMAGE } from '../research/budget.ts';
import { estimateTokens } from '../text/text.ts';
import { hostedPrompt, hostedSystem } from './prompt.ts';

const DOCUMENT_TOKENS = 100_000;
const PAGES_LOADED_AT_ONCE = 50;
const OUTPUT_TOKENS = { most: 32_000, least: 256 };

const isGoogle = ({ task }: Run): boolean =>
  task.kind === 'hosted' && (task.provider === 'gemini' || task.provider === 'vertex');

async function* pagesOfFrom({ run, knowledge, directReader }: Execution, context: CallContext): AsyncGenerator<Page> {
  for (let at = 0; at < run.documentIds.length; at += PAGES_LOADED_AT_ONCE) {
    yield* await knowledge.getPages(run.documentIds.slice(at, at + PAGES_LOADED_AT_ONCE));
  }
  for (const url of run.request.from.filter(isUrl).slice(0, run.request.maxPages)) {
    try {
      yield await directReader.read(url, { fresh: true }, context);
    } catch (error) {
      if (context.signal.aborted || !costsOneStep(error)) throw error;
      context.warn(noticeOf(error));
    }
  }
}

/** The text of `from`, in order, as far as one prompt holds it. */
async function readDocuments(execution: Execution, context: CallContext): Promise<Page[]> {
  const pages: Page[] = [];
  let room = DOCUMENT_TOKENS;
  for await (const page of pagesOfFrom(execution, context)) {
    const tokens = estimateTokens(page.text);
    pages.push({ ...page, text: page.text.slice(0, page.text.length * Math.min(1, room / tokens)) });
    room -= tokens;
    if (room >= 0) continue;
    const fix = 'Without hosted, documents of any length are searched.';
    context.warn({ code: 'prompt-cut', message: `The documents were sent only as far as part of ${page.url}. ${fix}` });
    break;
  }
  return pages;
}

/** The longest reply that the budgets leave room for. What the provider reads as it searches cannot be capped. */
function outputLimit({ run, spent }: Execution, hosted: HostedAnswerer, inputTokens: number): number | undefined {
  const { maxTokens, maxCost } = run.request;
  if (maxTokens === undefined && maxCost === undefined) return undefined;
  const { totalTokens, costUsd } = summariseUsage(spent());
  let tokensFit = true;
  for (let output = OUTPUT_TOKENS.most; output >= OUTPUT_TOKENS.least; output = Math.floor(output * 0.9)) {
    tokensFit = maxTokens === undefined || totalTokens + inputTokens + output <= maxTokens;
    const usd = hosted.price(inputTokens, output) ?? Number.POSITIVE_INFINITY;
    if (tokensFit && (maxCost === undefined || (costUsd ?? 0) + usd <= maxCost)) return output;
  }
  const budget = tokensFit ? 'maxCost' : 'maxTokens';
  throw budgetReached(`The budget leaves no room for an answer. Ask again with a higher ${budget}.`, budget);
}

async function ask(
  execution: Execution,
  hosted: HostedAnswerer,
  images: Image[],
  signal: AbortSignal,
): Promise<HostedAnswer> {
  const { run, journal } = execution;
  const context = { ...execution.context, signal };
  const filters = filtersOf(run.request);
  const system = hostedSystem(run, filters);
  const prompt = hostedPrompt(run, await readDocuments(execution, context), new Date());
  const { effort, showThinking, mode } = run.request;
  const maxOutputTokens = outputLimit(
    execution,
    hosted,
    estimateTokens(system + prompt) + images.length * TOKENS_PER_IMAGE,
  );
  const remember: HostedRequest['remember'] = (key, start) => journal.step(key, start);
  const answer = await hosted.answer(
    { system, prompt, images, effort, showThinking, mode, filters, maxOutputTokens, remember },
    context,
  );
  if (answer.text.trim() !== '') return answer;
  const message = `${hosted.name} gave no answer (finish reason ${answer.finishReason}). Reword the question, or raise any budget.`;
  throw new ResearchError('failed', 'bad-model-reply', message);
}

function warnOfLimits({ run, context, spent }: Execution, name: string, { enforced, citations }: HostedAnswer): void {
  const { allow, deny, recency, after, before }: SourceFilters = filtersOf(run.request);
  const asked = { 'allowed hosts': allow.length, 'denied hosts': deny.length, dates: recency ?? after ?? before };
  const ignored = Object.entries(asked).flatMap(([kind, isSet]) =>
    isSet && !enforced.some((own) => own === kind) ? kind : [],
  );
  if (ignored.length > 0) {
    const message = `${name} cannot filter its search by ${ignored.join(' or ')}, so it was only asked to keep to them.`;
    context.warn({ code: 'filter-ignored', message });
  }
  if (citations.length === 0) {
    context.warn({ code: 'no-evidence', message: `${name} cited no source, and may have answered without searching.` });
  }
  const { totalTokens, costUsd } = summariseUsage(spent());
  const { maxTokens = Number.POSITIVE_INFINITY, maxCost = Number.POSITIVE_INFINITY } = run.request;
  if (totalTokens > maxTokens || (costUsd ?? 0) > maxCost) {
    context.warn({
      code: 'budget-reached',
      message: `${name}'s own searching, which cannot be capped, went over the budget.`,
    });
  }
}

function sourcesOf({ run, popularityOf }: Execution, { citations }: HostedAnswer, now: Date): Source[] {
  return citations.map(({ url, title, publishedAt }, at) => {
    // Google's links are redirects that may not be followed, so nothing is known of their hosts.
    const base = isGoogle(run) ? baseScore('https://unknown.invalid', 'unknown') : baseScore(url, popularityOf(url));
    const standing = {
      relevance: Number((1 - at / citations.length).toFixed(2)),
      ...sourceScore(base, publishedAt, now),
    };
    const unread = { fetchedAt: now.toISOString(), pageId: null, partial: false, transcribed: false, ...NO_PAPER };
    return { id: at + 1, url, title, publishedAt, ...standing, ...unread };
  });
}

/** Throws on abort, and when the provider fails. Executing again collects a job that is under way at the provider. */
export async function executeHosted(execution: Execution, hosted: HostedAnswerer, images: Image[]): Promise<Outcome> {
  const { run, journal, context, spent } = execution;
  const budget = new Budget(run.request, spent);
  const signal = AbortSignal.any([context.signal, budget.deadline('report')]);
  await journal.setPhase('researching');
  let answer: HostedAnswer;
  try {
    answer = await ask(execution, hosted, images, signal);
  } catch (error) {
    if (isBudgetReached(error)) return emptyOutcome('partial', noticeOf(error));
    throw error;
  } finally {
    budget.close();
  }

  warnOfLimits(execution, hosted.name, answer);
  const { complete, finishReason, thinking, searchSuggestions } = answer;
  const message = `${hosted.name} stopped before the end of its answer (finish reason ${finishReason}).`;
  const gap: Notice | null = complete ? null : { code: 'prose-cut', message };
  const date = new Date();
  const sources = sourcesOf(execution, answer, date);
  const report = composeHostedReport({
    title: run.request.query.slice(0, 200),
    author: `${hosted.name} (${answer.model})`,
    caveat: gap?.message,
    text: answer.text,
    mustStayAsItIs: isGoogle(run),
    sources,
    usage: summariseUsage(spent()),
    date,
  });
  return {
    ...emptyOutcome(gap ? 'partial' : 'completed', gap),
    report,
    sources,
    finishReason,
    thinking,
    searchSuggestions,
  };
}
