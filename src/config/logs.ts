import { once } from 'node:events';
import { join } from 'node:path';
import pino from 'pino';
import { createStream, type RotatingFileStream } from 'rotating-file-stream';
import { hideUrlSecrets } from '../domain/privacy.ts';
import type { Logger } from '../domain/providers.ts';
import type { Settings } from './settings.ts';

export interface LogRecord {
  level: keyof Logger;
  message: string;
  runId?: string;
  [field: string]: unknown;
}

export interface Logs {
  log: Logger;
  /** Every line of this logger carries the run's id. */
  logFor(runId: string): Logger;
  /** Returns a function that stops listening. */
  onLog(listener: (record: LogRecord) => void): () => void;
  close(): Promise<void>;
}

export interface LogOptions extends Pick<Settings, 'home' | 'logLevel'> {
  toStderr: boolean;
  redact(text: string): string;
}

/** JSON lines, to stderr, to a rotating file in the home, and to listeners. Every line is redacted first. */
export function createLogs({ home, logLevel, toStderr, redact }: LogOptions): Logs {
  const listeners = new Set<(record: LogRecord) => void>();
  let file: RotatingFileStream | undefined;
  let fileIsOpen = true;

  function openFile(): RotatingFileStream {
    const stream = createStream('deep-research.log', { path: join(home, 'logs'), size: '10M', rotate: 4, mode: 0o600 });
    return stream.on('error', (error) => {
      fileIsOpen = false;
      log.warn({ reason: error.message }, 'The log file cannot be written');
    });
  }

  function write(raw: string): void {
    const line = hideUrlSecrets(redact(raw));
    if (toStderr) process.stderr.write(line);
    if (fileIsOpen) {
      file ??= openFile();
      file.write(line);
    }
    for (const listener of listeners) listener(JSON.parse(line));
  }

  const log = pino(
    {
      level: logLevel,
      base: { pid: process.pid },
      messageKey: 'message',
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write },
  );

  return {
    log,
    logFor: (runId) => log.child({ runId }),
    onLog(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    async close() {
      const open = fileIsOpen ? file : undefined;
      fileIsOpen = false;
      // A failure has been logged by the stream's own listener.
      if (open) await Promise.allSettled([once(open.end(), 'finish')]);
    },
  };
}
