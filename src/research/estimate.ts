// The most that a plan should take: every round is used, every search reads its fill, and nothing is found in the store.
import type { ModelRole } from '../domain/providers.ts';
import type { Estimate } from '../domain/result.ts';
import type { PlannedSearch } from '../domain/run.ts';
import { searchPrices } from '../domain/search-prices.ts';
import { sum, summariseUsage } from '../domain/usage.ts';
import { EFFORTS } from './analysts/model/desk.ts';
import { TOKENS_PER_WORD, wordsFor } from './analysts/model/write.ts';
import { type Planned, searchesInRound } from './plan.ts';
import type { Ports } from './ports.ts';
import type { Seed } from './seeds/seed.ts';

/** In tokens: a prompt's own words, a finding as a claim, and a finding as a quote in its context. */
const TOKENS = { instructions: 900, claim: 45, quote: 110 };
const CHARACTERS_PER_TOKEN = 3.5;
/** Of the room that the main model gets to reason. */
const THINKING_SHARE = 0.4;

type Call = { role: ModelRole; input: number; output: number };

/** `readings` has the tokens that each search shows to the model. */
function modelCalls({ run, earlier }: Ports, readings: number[], rounds: number, findingsHeld: number): Call[] {
  const effort = EFFORTS[run.request.effort];
  const thinking = effort.thinkingTokens * THINKING_SHARE;
  const noted = readings.map((tokens) => effort.findings * Math.max(1, tokens / effort.readingTokens));
  const findings = findingsHeld + sum(noted);
  const prose = wordsFor(run) * TOKENS_PER_WORD;
  const evidence = findings * TOKENS.quote + (earlier?.report.length ?? 0) / CHARACTERS_PER_TOKEN;
  const call = (role: ModelRole, shown: number, output: number): Call => ({
    role,
    input: TOKENS.instructions + shown,
    output: output + (role === 'main' ? thinking : 0),
  });
  const noting = readings.map((tokens, at) => call('fast', tokens, 2 * (noted[at] ?? 0) * TOKENS.claim));
  const judging = noted.map((count) => call('fast', count * TOKENS.quote, 0));
  const assessing = Array.from({ length: rounds }, () => call('main', findings * TOKENS.claim, 0));
  const writing = call('main', evidence, prose);
  const checking = call('fast', 2 * prose, prose / 4);
  const revising = call('main', evidence + prose, prose / 4);
  return [...noting, ...judging, ...assessing, writing, checking, revising];
}

/** For the whole run, planning included, and within its budgets. */
export function estimateOf(
  ports: Ports,
  seed: Seed,
  { plan, searches: first }: Planned,
  findingsHeld: number,
): Estimate {
  const { run, model, analyst } = ports;
  const { search, maxPages, maxTokens = Number.POSITIVE_INFINITY, maxCost = Number.POSITIVE_INFINITY } = run.request;
  const all: Pick<PlannedSearch, 'reach' | 'passages'>[] = [...first];
  for (let round = plan.round + 1; round <= seed.rounds; round++) {
    for (const reach of seed.reaches)
      all.push(...Array(seed.mostSearches ?? searchesInRound(round, seed.breadth)).fill({ reach }));
  }
  const spent = summariseUsage(ports.spent());
  const queries = all.filter(({ reach }) => reach === 'web').length;
  const newPages = Math.max(0, Math.min(maxPages - spent.pagesFetched, queries * analyst.reading.pages));
  const prices = searchPrices(search, ports.webSearch);

  const readings = all.map(({ reach, passages = [] }) =>
    reach === 'given'
      ? sum(passages.map(({ start, end }) => end - start)) / CHARACTERS_PER_TOKEN
      : analyst.reading.tokens,
  );
  const calls = model ? modelCalls(ports, readings, seed.rounds - plan.round + 1, findingsHeld) : [];
  const tokens = spent.totalTokens + sum(calls.map(({ input, output }) => input + output));
  const costs = [
    spent.costUsd,
    ...calls.map(({ role, input, output }) => model?.price(role, input, output) ?? null),
    ...prices.map(({ usd }) => usd * queries),
  ];
  const usd = Math.ceil(100 * sum(costs.map((cost) => cost ?? 0))) / 100;
  return {
    searches: queries * prices.length,
    pages: spent.pagesFetched + newPages,
    tokens: Math.min(maxTokens, Math.ceil(tokens / 1000) * 1000),
    costUsd: costs.includes(null) ? null : Math.min(maxCost, usd),
    credits: sum(prices.map(({ credits = 0, creditsPerPage = 0 }) => credits * queries + creditsPerPage * newPages)),
  };
}
