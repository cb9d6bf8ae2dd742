import type { ModelRequest } from '../../../domain/providers.ts';
import type { Effort } from '../../../domain/request.ts';
import type { Run, RunJournal } from '../../../domain/run.ts';
import type { Budget, Stage } from '../../budget.ts';
import type { Staged } from '../../ports.ts';

/** What a search fetches, reads and notes, and the room that the main model gets to reason. */
export const EFFORTS: Record<
  Effort,
  { pages: number; readingTokens: number; findings: number; thinkingTokens: number }
> = {
  low: { pages: 3, readingTokens: 1600, findings: 6, thinkingTokens: 2048 },
  medium: { pages: 5, readingTokens: 3600, findings: 10, thinkingTokens: 6144 },
  high: { pages: 5, readingTokens: 12_000, findings: 16, thinkingTokens: 20_480 },
};

/** What all of a model analyst's steps work from. */
export interface Desk {
  run: Run;
  journal: RunJournal;
  budget: Budget;
  stages: Record<Stage, Staged>;
  /** What every prompt opens with. */
  brief: string;
  /** Tokens that a prompt may spend on what it shows. In a small context that is half, and a quarter is for the reply. */
  readingRoom: number;
}

export const replyRoom = ({ model }: Staged, tokens: number): number =>
  Math.min(tokens, Math.floor(model.contextTokens / 4));

/** The settings of a call to the main model whose answer, reasoning apart, takes this many tokens. */
export function mainCall(
  run: Run,
  stage: Staged,
  answerTokens: number,
): Omit<ModelRequest, 'system' | 'prompt' | 'schema'> {
  const { effort, showThinking } = run.request;
  return {
    role: 'main',
    effort,
    showThinking,
    maxOutputTokens: replyRoom(stage, EFFORTS[effort].thinkingTokens + answerTokens),
  };
}
