// A call answers in time whatever is slow. The work that it started goes on, and a later call picks it up.
import type { App } from '../app.ts';
import { waitSecondsField } from '../domain/arguments.ts';
import { ResearchError } from '../domain/errors.ts';
import type { McpHost } from './tool.ts';

export const DEFAULT_WAIT_SECONDS = 45;

export const waitField = waitSecondsField
  .default(DEFAULT_WAIT_SECONDS)
  .describe('Longest wait, under your own time-out. The work goes on');

/** With `waitSeconds: 0` the run is not waited for, but the database still needs a moment. */
export const patienceOf = (waitSeconds: number): number => waitSeconds || 5;

/** The work's value, or undefined if it takes longer. A later failure is for whoever awaits the work next. */
export async function within<Value>(seconds: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, seconds * 1000, undefined);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

export const databaseTooSlow = (seconds: number): ResearchError =>
  new ResearchError(
    'transient',
    'database-slow',
    `The database did not answer within ${seconds} s. It may be starting, so repeat this call. If that fails too, run "deep-research doctor".`,
  );

/** For a request that needs only the database. */
export async function promptly<Value extends object>(
  host: McpHost,
  work: (app: App) => Promise<Value>,
  seconds = DEFAULT_WAIT_SECONDS,
): Promise<Value> {
  const value = await within(seconds, host.app().then(work));
  if (!value) throw databaseTooSlow(seconds);
  return value;
}
