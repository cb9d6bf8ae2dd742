// Someone waits for a query's vector, and words can answer without it. So it gets seconds, not a provider's patience.
import { once } from 'node:events';
import { ResearchError } from '../../domain/errors.ts';
import type { CallContext, Embedder } from '../../domain/providers.ts';
import { remembering } from '../remembering.ts';
import { tryEmbedding } from './embedding.ts';

const PATIENCE_MS = 5000;
/** After a silence, the next queries do not each wait again. */
const REST_MS = 30_000;
const REMEMBERED_QUERIES = 500;

const silence = (): ResearchError =>
  new ResearchError('failed', 'embedding-failed', `It did not answer within ${PATIENCE_MS / 1000} seconds.`);

function impatient(embedder: Embedder): Embedder {
  let restsUntil = 0;
  return {
    name: embedder.name,
    async embed(texts, purpose, context) {
      if (Date.now() < restsUntil) throw silence();
      const deadline = new AbortController();
      const timer = setTimeout(() => deadline.abort(), PATIENCE_MS);
      const overdue = once(deadline.signal, 'abort').then(() => {
        restsUntil = Date.now() + REST_MS;
        throw silence();
      });
      const signal = AbortSignal.any([context.signal, deadline.signal]);
      try {
        return await Promise.race([overdue, embedder.embed(texts, purpose, { ...context, signal })]);
      } catch (error) {
        throw deadline.signal.aborted ? silence() : error;
      } finally {
        clearTimeout(timer);
      }
    },
  };
}

/** Gives a query's vector, or undefined with a warning. */
export function queryEmbedder(
  embedder: Embedder,
): (text: string, context: CallContext) => Promise<number[] | undefined> {
  const [limited, known] = [impatient(embedder), remembering<number[] | undefined>(REMEMBERED_QUERIES)];
  return (text, context) => known(text, async () => (await tryEmbedding(limited, [text], 'query', context))?.[0]);
}
