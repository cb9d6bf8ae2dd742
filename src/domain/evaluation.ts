import { z } from 'zod';
import type { Notice } from './errors.ts';
import { requestSchema } from './request.ts';
import type { RunStatus } from './result.ts';

export interface Question {
  id: string;
  prompt: string;
  answer?: string;
}

/** Other fields, such as a data set's list of the right pages, are dropped here and never reach a run. */
export const questionSchema = z.object({
  id: z.string().optional(),
  prompt: requestSchema.shape.query,
  answer: z.string().max(8000).optional(),
});

export interface Share {
  good: number;
  of: number;
}

export interface Grade {
  /** Null for a question without an answer, or with no model to judge it. */
  answer: { reason: string; verdict: 'correct' | 'incorrect' } | null;
  /** The cited claims that their page supports, of those whose page could be read. */
  citations: Share;
  costUsd: number;
}

export interface Evaluation {
  questions: number;
  rows: (Grade & { id: string; runId: string; status: RunStatus })[];
  accuracy: Share & { method: 'model-judged' };
  citationSupport: Share;
  judge: string | null;
  costUsd: number;
  /** Why the rest of the questions were not run. */
  stopped: Notice | null;
  warnings: Notice[];
}
