// Command lines that would run, and spend money, on something that the user did not mean.
import type { NpmLaunch } from '../config/launch.ts';
import { usageError } from '../domain/errors.ts';
import { type CliCommand, commandLine } from './command.ts';
import { canAsk, confirmed } from './prompts.ts';

/** Whether at most `edits` insertions, deletions, changes or swaps of neighbours turn one word into the other. */
function isWithin(edits: number, a: string, b: string): boolean {
  if (a === b) return true;
  if (a[0] === b[0]) return isWithin(edits, a.slice(1), b.slice(1));
  if (edits === 0) return false;
  const rest = (fromA: number, fromB: number): boolean => isWithin(edits - 1, a.slice(fromA), b.slice(fromB));
  return rest(1, 0) || rest(0, 1) || rest(1, 1) || (a[0] === b[1] && a[1] === b[0] && rest(2, 2));
}

/** What people type for a command that has another name here. */
const OTHER_NAMES: Record<string, string> = {
  list: 'runs',
  ls: 'runs',
  status: 'runs',
  search: 'recall',
  stop: 'cancel',
  version: '--version',
};

/** A word near one of these, such as "wind" or "summit", is a question. */
const NEAR_COMMON_WORDS = ['find', 'submit', 'watch', 'watches', 'unwatch'];

export function refuseMistypedCommand(question: string, commands: string[]): void {
  const word = question.toLowerCase();
  if (!/^[a-z]{2,12}$/.test(word)) return;
  const meant = Object.hasOwn(OTHER_NAMES, word)
    ? OTHER_NAMES[word]
    : commands.find((name) => !NEAR_COMMON_WORDS.includes(name) && isWithin(name.length > 7 ? 2 : 1, word, name));
  if (!meant) return;
  throw usageError(
    `"${question}" is not a command. Did you mean "${commandLine(meant)}"? To research that word, ask it as a question: "${question}?"`,
  );
}

/** A bare word may be a guess at a command. Chinese or Thai fits a whole question in one, so only ASCII counts. */
export async function confirmLoneWord(question: string, signal: AbortSignal): Promise<void> {
  if (!/^[a-z][\w-]*$/i.test(question) || !canAsk()) return;
  if (await confirmed(`"${question}" is not a command. Research it as a question? That may spend credit.`, signal))
    return;
  throw usageError(`Nothing was researched. See ${commandLine('--help')} for the commands.`);
}

/** npm has settings of these names too, which an .npmrc may hold. Without them a command only asks more or prints less. */
const HARMLESS_TO_LOSE = ['yes', 'force', 'all', 'version'];

export function refuseSwallowedFlags(npm: NpmLaunch, flags: string[]): void {
  const lost = [...new Set(flags)].filter(
    (flag) => !HARMLESS_TO_LOSE.includes(flag) && npm.swallowed(flag.replace(/^no-/, '')),
  );
  if (lost.length === 0) return;
  const spelled = lost.map((flag) => `--${flag}`).join(' ');
  throw usageError(
    `npm kept ${spelled} for itself, so it would be ignored. Put -- before the arguments: npm start -- "question" ${spelled} …`,
  );
}

export function refuseExtraArguments({ usage, examples: [example = ''] }: CliCommand, args: string[]): void {
  const [name, ...parameters] = usage.split(' ');
  const [extra] = args.slice(parameters.length);
  if (extra === undefined || usage.includes('...')) return;
  if (name === 'research' && args[0] === name) {
    throw usageError(`"research" is not a command. Give the question alone, in quotes: ${commandLine(example)}`);
  }
  throw usageError(
    `Unexpected argument "${extra}". Put text with spaces in quotes, and repeat a flag for each value. For example: ${commandLine(example)}`,
  );
}
