// One command's life: signals, the app, printing, and an exit code whatever happens.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { App } from '../app.ts';
import type { Settings } from '../config/settings.ts';
import { noticeOf, ResearchError } from '../domain/errors.ts';
import type { Operations } from '../researcher/researcher.ts';
import { EXIT, type Output, type Session, spellFlag } from './command.ts';
import { errorLine, jsonText, renderLines, write } from './terminal.ts';

/** After Ctrl-C, how long a command has to say where it stopped, and then how long the app has to close. */
const GRACE_MS = 6000;

export const interruption = (): ResearchError => new ResearchError('failed', 'interrupted', 'Interrupted.');

export const stopped = async (signal: AbortSignal): Promise<unknown> => signal.aborted || once(signal, 'abort');

export class CliSession implements Session {
  readonly json: boolean;
  readonly #interrupt = new AbortController();
  readonly signal = this.#interrupt.signal;
  #opening?: Promise<App>;
  #app?: App;
  #printed = false;

  constructor(json: boolean) {
    this.json = json;
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK']) process.on(name, () => this.#stop());
    // A failed write is dealt with where it was made.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
    process.on('uncaughtException', (error) => void this.end(this.failure(error)));
  }

  /** npm passes on a Ctrl-C that the terminal also sent us, so a second signal must not cut saving short. */
  #stop(): void {
    this.#interrupt.abort(interruption());
  }

  async settings(): Promise<Settings> {
    return (await import('../config/settings.ts')).loadSettings();
  }

  async app(face: 'cli' | 'http' = 'cli', settings?: Settings): Promise<App> {
    const open = async (): Promise<App> => {
      const chosen = settings ?? (await this.settings());
      return (await import('../app.ts')).createApp(chosen, { face });
    };
    this.#opening ??= open();
    this.#app = await this.#opening;
    return this.#app;
  }

  async researcher(): Promise<Operations> {
    const { createOperations } = await import('../researcher/operations.ts');
    return createOperations({ app: () => this.app(), spell: spellFlag, stopping: this.signal });
  }

  async closeApp(): Promise<void> {
    const app = this.#app;
    this.#app = this.#opening = undefined;
    await app?.close();
  }

  unlessStuck<Value>(work: Promise<Value>): Promise<Value> {
    const overdue = stopped(this.signal).then(() => sleep(GRACE_MS));
    return Promise.race([work, overdue.then(() => Promise.reject(interruption()))]);
  }

  failure(thrown: unknown): Output {
    const cause = this.signal.aborted ? interruption() : thrown;
    const { code, message } = noticeOf(cause);
    const error = { code, message: this.#app?.redact(message) ?? message };
    const json = { status: 'failed', error };
    if (code === 'interrupted') return { json, notes: [message], exitCode: EXIT.interrupted };
    if (code === 'internal-error') this.#app?.log.debug({ err: cause }, 'The command failed');
    const misused = cause instanceof ResearchError && cause.kind === 'usage';
    return { json, notes: [errorLine(error.message)], exitCode: misused ? EXIT.usage : EXIT.failed };
  }

  async show({ json, lines = [], notes = [] }: Output): Promise<void> {
    // Stdout holds one JSON object, even when a command fails after printing it.
    const results = this.json ? jsonText(json) : renderLines(lines, process.stdout);
    const first = !this.#printed;
    this.#printed = true;
    if (first && results) await write(process.stdout, results);
    await write(process.stderr, renderLines(notes, process.stderr));
  }

  /** Prints, hands running runs back, and exits. */
  async end(output: Output | undefined): Promise<never> {
    let exitCode = output?.exitCode ?? EXIT.done;
    const complain = (action: string) => (error: unknown) => {
      process.stderr.write(renderLines([errorLine(`Could not ${action}: ${noticeOf(error).message}`)], process.stderr));
      exitCode ||= EXIT.failed;
    };
    if (output) await this.unlessStuck(this.show(output)).catch(complain('write the output'));
    await this.unlessStuck(this.closeApp()).catch(complain('close the database'));
    process.exit(exitCode);
  }
}
