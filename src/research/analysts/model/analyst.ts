import { z } from 'zod';
import { checkClaim } from '../../../checks/claims.ts';
import { judgeSupport } from '../../../checks/judge.ts';
import { askJson } from '../../../domain/ask-json.ts';
import { costsOneStep } from '../../../domain/errors.ts';
import type { StoredPage } from '../../../domain/pages.ts';
import type { CallContext, LanguageModel } from '../../../domain/providers.ts';
import type { Effort } from '../../../domain/request.ts';
import type { Finding, Run } from '../../../domain/run.ts';
import { contextOf } from '../../../text/context.ts';
import { ADDRESS, cleanText, estimateTokens, oneLine } from '../../../text/text.ts';
import type { Analyst, Evidence, Extraction, ExtractionInput, Outline } from '../../analyst.ts';
import type { Stage } from '../../budget.ts';
import { bringsItsOwnFigures, evidenceOf, vetLabels } from '../../labels.ts';
import { writeChecked } from '../../model-writer.ts';
import { bestThatFit } from '../../weights.ts';
import { briefOf } from './brief.ts';
import { EXTRACT_SYSTEM, extractPrompt, extractSchema, type ShownSentence, shownText } from './extract.ts';
import { OUTLINE_SYSTEM, outlinePrompt, outlineSchema, shapeOf } from './outline.ts';
import { CLARIFY_SYSTEM, clarifySchema, PLAN_SYSTEM, planPrompt, planSchema } from './plan.ts';

/** What a node reads and notes, and the room that the planner and the writer get for reasoning and reply. */
const EFFORTS: Record<Effort, { readingTokens: number; findings: number; outputTokens: number }> = {
  low: { readingTokens: 2000, findings: 3, outputTokens: 4096 },
  medium: { readingTokens: 4000, findings: 4, outputTokens: 8192 },
  high: { readingTokens: 12_000, findings: 10, outputTokens: 24_576 },
};
const WHOLE_READING = { tokens: 16_000, tokensPerFinding: 400, leastFindings: 10 };
const EXTRACTION_OUTPUT_TOKENS = { base: 2048, perFinding: 120 };
const MOST_SENTENCES_IN_QUOTE = 4;
const FINDINGS_PER_SECTION = 4;

export interface ModelAnalystOptions {
  run: Run;
  clarifyingQuestions: string[];
  /** The model and the context, each held to that stage's budget. */
  stages: Record<Stage, { model: LanguageModel; context: CallContext }>;
}

/** The first unbroken run of the sentences that the model named. Code, not the model, fixes the quote. */
function spanOf(ids: number[], shown: ShownSentence[]): { page: StoredPage; start: number; end: number } | undefined {
  const [first, ...rest] = [...new Set(ids)].sort((a, b) => a - b).flatMap((id) => shown[id - 1] ?? []);
  if (!first) return undefined;
  const { page, start } = first;
  let { end } = first;
  for (const next of rest.slice(0, MOST_SENTENCES_IN_QUOTE - 1)) {
    // Half of a code fence would spoil the quote, so a fence breaks the run too.
    const isAdjacent = next.page === page && next.start >= end && !/\p{L}|```/u.test(page.text.slice(end, next.start));
    if (!isAdjacent) break;
    end = next.end;
  }
  return { page, start, end };
}

/** A page counts for its best passage, and more when it gave a finding. Deeper levels count for less. */
function relevanceOf({ excerpts, ancestors }: ExtractionInput, findings: Finding[]): Map<number, number> {
  const relevance = new Map<number, number>();
  for (const { page, score } of excerpts) {
    const gave = Math.min(2, findings.filter(({ pageId }) => pageId === page.id).length) / 2;
    const value = ((score + gave) / 2) * 0.9 ** ancestors.length;
    relevance.set(page.id, Math.max(value, relevance.get(page.id) ?? 0));
  }
  return relevance;
}

export function createModelAnalyst({ run, clarifyingQuestions, stages }: ModelAnalystOptions): Analyst {
  const { request } = run;
  const { effort, showThinking } = request;
  const brief = briefOf(run, clarifyingQuestions, new Date());
  const thinking: string[] = [];
  const keepingThoughts = (model: LanguageModel): LanguageModel => ({
    ...model,
    async generate(call, context) {
      const reply = await model.generate(call, context);
      if (call.showThinking && reply.thinking) thinking.push(reply.thinking);
      return reply;
    },
  });
  const research = { ...stages.research, model: keepingThoughts(stages.research.model) };
  const report = { ...stages.report, model: keepingThoughts(stages.report.model) };

  // In a small context, half is for what is read and a quarter for the reply.
  const { contextTokens } = research.model;
  const readingRoom = Math.max(500, Math.floor(contextTokens / 2 - estimateTokens(brief)));
  const replyRoom = (tokens: number): number => Math.min(tokens, Math.floor(contextTokens / 4));
  const maxOutputTokens = replyRoom(EFFORTS[effort].outputTokens);
  const main = { role: 'main', effort, showThinking, maxOutputTokens } as const;

  /** Finds a wrong key or a retired name for the extracting model before anything is spent on search. */
  async function tryFastModel(): Promise<void> {
    if (research.model.names.fast === research.model.names.main) return;
    const call = { role: 'fast', system: 'Reply as asked.', prompt: 'Say that you are ready.', effort: 'low' } as const;
    const schema = z.toJSONSchema(z.object({ ready: z.boolean() }));
    await research.model
      .generate({ ...call, schema, maxOutputTokens: 64 }, research.context)
      .catch((error: unknown) => {
        if (!costsOneStep(error)) throw error;
        research.context.log.warn({ reason: error.message }, 'the extracting model did not answer a trial call');
      });
  }

  async function extract(input: ExtractionInput): Promise<Extraction> {
    const { prompt, sentences } = extractPrompt(brief, input);
    const { tokensPerFinding, leastFindings } = WHOLE_READING;
    const count =
      input.node.reach === 'given'
        ? Math.max(leastFindings, Math.ceil(estimateTokens(prompt) / tokensPerFinding))
        : EFFORTS[effort].findings * (request.length === 'long' || input.isOnlyLevel ? 2 : 1);
    const reply = await askJson(
      research.model,
      {
        role: 'fast',
        system: EXTRACT_SYSTEM,
        prompt,
        schema: extractSchema(count, input.followUpCount),
        effort: effort === 'high' ? 'medium' : 'low',
        maxOutputTokens: replyRoom(EXTRACTION_OUTPUT_TOKENS.base + EXTRACTION_OUTPUT_TOKENS.perFinding * count),
      },
      research.context,
    );

    let repaired = 0;
    const findings = reply.findings.slice(0, 2 * count).flatMap(({ claim: said, sentenceIds }): Finding[] => {
      const span = spanOf(sentenceIds, sentences);
      const claim = oneLine(cleanText(said));
      const quote = span?.page.text.slice(span.start, span.end) ?? '';
      const context = span ? contextOf(span.page, span) : '';
      const addsLink = claim.split(ADDRESS).some((part, at) => at % 2 === 1 && !quote.includes(part));
      const support = span && !addsLink ? checkClaim(claim, { quote, context }).support : null;
      if (!support) repaired++;
      if (!span) return [];
      const checked = support ? { claim, support } : { claim: shownText(quote), support: 'verbatim' as const };
      return [{ pageId: span.page.id, start: span.start, end: span.end, context, reused: false, ...checked }];
    });
    return { findings, repaired, followUps: reply.followUps ?? [], relevance: relevanceOf(input, findings) };
  }

  async function outline(evidence: Evidence): Promise<Outline> {
    const { learnings, sources } = evidence;
    const shown = bestThatFit(evidence, readingRoom, ({ claim }) => estimateTokens(claim) + 4);
    const sectionCount = Math.min(shapeOf(run).sections, Math.ceil(shown.length / FINDINGS_PER_SECTION));
    const call = { ...main, system: OUTLINE_SYSTEM, prompt: outlinePrompt(brief, run, shown, sources) };
    const reply = await askJson(report.model, { ...call, schema: outlineSchema(sectionCount) }, report.context);

    const honest = (text: string): string => (bringsItsOwnFigures(text, learnings, request.query) ? '' : oneLine(text));
    const questions = (list: string[]): string[] => list.map(oneLine).filter((text) => text && !ADDRESS.test(text));
    return {
      title: honest(reply.title),
      summaryIds: reply.summaryIds,
      sections: (sectionCount > 0 ? reply.sections : []).map(({ heading, findingIds, query }) => ({
        heading: honest(heading),
        learningIds: findingIds,
        query,
      })),
      translated: reply.translated,
      openQuestions: questions(reply.openQuestions).filter((text) => /[?？؟]$/.test(text) && honest(text)),
      relatedQuestions: questions(reply.relatedQuestions),
    };
  }

  return {
    readingTokens: Math.min(EFFORTS[effort].readingTokens, readingRoom),
    wholeReadingTokens: Math.min(WHOLE_READING.tokens, readingRoom),
    thinking,
    extract,
    outline,

    async clarify() {
      const call = { ...main, effort: 'low', system: CLARIFY_SYSTEM, prompt: brief, schema: clarifySchema } as const;
      const { questions } = await askJson(research.model, call, research.context);
      return questions.map(oneLine).filter(Boolean).slice(0, 3);
    },

    async plan(input) {
      const call = { ...main, system: PLAN_SYSTEM, prompt: planPrompt(brief, request, input) };
      const [{ queries }] = await Promise.all([
        askJson(research.model, { ...call, schema: planSchema(input.count) }, research.context),
        input.searchesWeb && tryFastModel(),
      ]);
      // The question itself is the spare, for a query that repeats another.
      return [...queries, { query: request.query.slice(0, 400), goal: 'Answer the question as it was asked' }];
    },

    async judge(paraphrases) {
      const pairs = paraphrases.map((finding) => ({ claim: finding.claim, evidence: evidenceOf(finding) }));
      const verdicts = await judgeSupport(report.model, pairs, report.context);
      return paraphrases.map(({ id, claim, quote }, at) =>
        verdicts[at] === 'supported'
          ? { id, claim, support: 'judged' }
          : { id, claim: shownText(quote), support: 'verbatim' },
      );
    },

    vet: (drafted, { learnings }) =>
      vetLabels(drafted, learnings, request.query, (pairs) =>
        judgeSupport(report.model, pairs, report.context).catch((error: unknown) => {
          if (!costsOneStep(error)) throw error;
          report.context.log.warn({ reason: error.message }, 'the headings were checked by their words alone');
          return null;
        }),
      ),

    write: (input) => writeChecked({ run, brief, maxOutputTokens, readingRoom, ...report }, input),
  };
}
