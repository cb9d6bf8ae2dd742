// A researcher's life: its settings, the calls in flight, and closing.
import { z } from 'zod';
import { createApp } from '../app.ts';
import { loadSettings, withCustom } from '../config/settings.ts';
import { customSchema } from '../domain/custom.ts';
import { ResearchError, usageError } from '../domain/errors.ts';
import { lazy } from '../domain/lazy.ts';
import { asWritten, parseOptions } from '../domain/parse-options.ts';
import { isUnderWay } from '../domain/result.ts';
import { createOperations } from './operations.ts';
import type { Operations, Researcher, ResearcherOptions } from './researcher.ts';

type Operation = (...args: unknown[]) => Promise<unknown>;

const optionsSchema = customSchema.extend({ settings: z.looseObject({}).optional() });

const closedMidway = (): ResearchError =>
  new ResearchError(
    'fatal',
    'interrupted',
    'The researcher was closed. What a run found is kept: resume it, or send the same request again.',
  );

export async function open(options: ResearcherOptions): Promise<Researcher> {
  // The caller's own objects are used, and not the parsed copies, so that their methods keep their `this`.
  parseOptions(optionsSchema, options);
  const { settings, model, search } = options;
  const app = await createApp(withCustom(loadSettings({ given: settings ?? {} }), { model, search }), {
    face: 'library',
  });
  const closer = new AbortController();
  const inFlight = new Set<Promise<unknown>>();

  function hideSecrets(error: unknown): void {
    if (!(error instanceof Error) || app.redact(error.message) === error.message) return;
    Object.assign(error, { message: app.redact(error.message), stack: app.redact(error.stack ?? '') });
  }

  const guarded =
    (operation: Operation): Operation =>
    async (...args) => {
      if (closer.signal.aborted) throw usageError('This researcher is closed. Open another with openResearcher().');
      const call = operation(...args);
      inFlight.add(call);
      try {
        const value = await call;
        // Closing ended its wait, and is about to pause the run.
        if (isUnderWay(Object(value).status)) closer.signal.throwIfAborted();
        return value;
      } catch (error) {
        hideSecrets(error);
        throw error;
      } finally {
        inFlight.delete(call);
      }
    };

  const close = lazy(async () => {
    closer.abort(closedMidway());
    // A call that outlived the app would open the database again.
    await Promise.allSettled(inFlight);
    await app.close();
  });

  const operations = createOperations({ app: async () => app, spell: asWritten, stopping: closer.signal });
  const entries = Object.entries(operations).map(([name, operation]) => [name, guarded(operation)]);
  return { ...(Object.fromEntries(entries) as Operations), close, [Symbol.asyncDispose]: close };
}
