import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import type { App } from '../app.ts';
import { callback } from '../domain/custom.ts';
import { ResearchError, usageError } from '../domain/errors.ts';
import { parseOptions, type Spell } from '../domain/parse-options.ts';
import { admittingCustom } from '../domain/request.ts';
import type { Control } from './researcher.ts';

/** What differs between a program and the command line, which call the same operations. */
export interface Face {
  /** Asked for only once the input has passed. */
  app(): Promise<App>;
  spell: Spell;
  /** Ends every call, and cancels no run: those are handed back when the app closes. */
  stopping: AbortSignal;
}

export const parse = <Schema extends z.ZodObject>(schema: Schema, input: unknown, { spell }: Face): z.output<Schema> =>
  parseOptions(admittingCustom(schema, input), input, spell);

export function checkedId(id: unknown, name: string = 'runId'): string {
  if (typeof id === 'string') return id;
  throw usageError(`${name} must be text: the id that an earlier call returned.`);
}

const controlSchema = z.strictObject({
  signal: z.custom<AbortSignal>((value) => value instanceof AbortSignal, 'it must be an AbortSignal').optional(),
  onProgress: callback.optional(),
  onStoring: callback.optional(),
});

/** Runs work under the caller's signal and the face's. Whatever the caller's reason, it ends with a typed error. */
export async function controlled<Value>(
  control: Control,
  { stopping }: Face,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  // It has no fields of its own, so it would pass for an empty object and never be heard.
  if (control instanceof AbortSignal) throw usageError('Give the signal in an object, as { signal }.');
  const { signal } = parseOptions(controlSchema, control);
  // A program may give one signal to many calls, and Node 20 prints a warning at the eleventh listener.
  if (signal) setMaxListeners(0, signal);
  const cancelling = new AbortController();
  const cancel = (): void =>
    cancelling.abort(new ResearchError('fatal', 'cancelled', 'The call was cancelled.', { cause: signal?.reason }));
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);
  const either = AbortSignal.any([stopping, cancelling.signal]);
  // Every call in flight listens to it.
  setMaxListeners(0, either);
  try {
    either.throwIfAborted();
    return await work(either);
  } catch (error) {
    throw either.aborted ? either.reason : error;
  } finally {
    signal?.removeEventListener('abort', cancel);
  }
}
