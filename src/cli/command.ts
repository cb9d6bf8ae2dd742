// What a command is: its words, its flags as a flat schema, and a function from those to an output.

import type { z } from 'zod';
import type { App } from '../app.ts';
import { npmLaunch } from '../config/launch.ts';
import type { Settings } from '../config/settings.ts';
import { parseOptions } from '../domain/parse-options.ts';
import type { Operations } from '../researcher/researcher.ts';
import type { Text } from './terminal.ts';

export const EXIT = { done: 0, failed: 1, usage: 2, incomplete: 3, noEvidence: 4, interrupted: 130 } as const;

export interface Output {
  /** All of stdout with `--json`. */
  json: object;
  /** The lines of stdout without it. */
  lines?: Text[];
  /** Warnings and next steps, for stderr. */
  notes?: Text[];
  exitCode?: number;
}

export interface Session {
  settings(): Promise<Settings>;
  /** The library's operations, which name options as flags, and end at Ctrl-C without cancelling a run. */
  researcher(): Promise<Operations>;
  /** Created on first use, and closed when the command ends. A long-lived `http` process logs to stderr. */
  app(face?: 'cli' | 'http', settings?: Settings): Promise<App>;
  /** Hands this process's runs back. */
  closeApp(): Promise<void>;
  /** Ctrl-C or SIGTERM. */
  signal: AbortSignal;
  json: boolean;
  /** Gives up on work that goes on after Ctrl-C, such as a wait for the database. */
  unlessStuck<Value>(work: Promise<Value>): Promise<Value>;
  /** Prints the output of a command that goes on running. */
  show(output: Output): Promise<void>;
}

interface Definition<Schema extends z.ZodObject> {
  /** The name and its arguments, such as `show <run>`. */
  usage: string;
  summary: string;
  /** More than the summary, for the command's own help. */
  details?: string;
  /** Each without the program's name. */
  examples: string[];
  /** Its flags. A `query` field is filled from the first argument. */
  options: Schema;
  /** It runs until it is stopped, and decides for itself how long stopping may take. */
  lasting?: boolean;
  run(input: { args: [string, ...string[]]; options: z.output<Schema> }, session: Session): Promise<Output | undefined>;
}

export interface CliCommand extends Omit<Definition<z.ZodObject>, 'run'> {
  name: string;
  run(args: string[], flags: object, session: Session): Promise<Output | undefined>;
}

/** One `--run` flag names one run. */
export const flagName = (option: string): string =>
  option === 'runIds' || option === 'runId' ? 'run' : option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

const ARGUMENTS: Record<string, string> = {
  query: 'The question',
  markdown: 'The report',
  file: 'The file',
  sources: 'A source',
  source: 'The source',
};

export const spellFlag = (option: string): string => ARGUMENTS[option] ?? `--${flagName(option)}`;

export const defineCommand = <Schema extends z.ZodObject>({ run, ...about }: Definition<Schema>): CliCommand => ({
  ...about,
  name: about.usage.split(' ')[0] ?? '',
  run([first = '', ...rest], flags, session) {
    const given = 'query' in about.options.shape ? { ...flags, query: first } : flags;
    return run({ args: [first, ...rest], options: parseOptions(about.options, given, spellFlag) }, session);
  },
});

/** A command line to suggest, in the way that this process was started. */
export const commandLine = (words: string): string => `${npmLaunch() ? 'npm start --' : 'deep-research'} ${words}`;
