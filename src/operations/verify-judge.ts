// Has a model rule on an audit's claims, and never twice on the same words.

import { type Case, createJudge, type Opinion } from '../checks/judge.ts';
import { type Notice, noticeOf, ResearchError } from '../domain/errors.ts';
import type { CallContext, LanguageModel } from '../domain/providers.ts';
import type { KeptAnswers } from './kept-answers.ts';

/** So that a failure loses little of what was paid for. */
const JUDGED_AT_ONCE = 100;

export interface Rulings {
  /** In order. Those after a failure are missing. */
  opinions: (Opinion | undefined)[];
  failure?: Notice;
}

export async function judgeCases(
  cases: Case[],
  model: LanguageModel,
  kept: KeptAnswers<Opinion> | undefined,
  context: CallContext,
): Promise<Rulings> {
  const judge = createJudge(model, context);
  const keyOf = (one: Case): unknown => [model.names.fast, one];
  const opinions = new Map<Case, Opinion | undefined>();
  for (const one of cases) opinions.set(one, await kept?.find(keyOf(one)));
  const waiting = cases.filter((one) => !opinions.get(one));
  let failure: Notice | undefined;
  try {
    for (let from = 0; from < waiting.length; from += JUDGED_AT_ONCE) {
      const batch = waiting.slice(from, from + JUDGED_AT_ONCE);
      for (const [at, opinion] of (await judge.rule(batch, { question: '', background: [] })).entries()) {
        opinions.set(batch[at] as Case, opinion);
        if (opinion) await kept?.keep(keyOf(batch[at] as Case), opinion);
      }
    }
  } catch (error) {
    if (!(error instanceof ResearchError) || context.signal.aborted) throw error;
    failure = noticeOf(error);
  }
  return { opinions: cases.map((one) => opinions.get(one)), failure };
}
