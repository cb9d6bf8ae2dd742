import { Console } from 'node:console';
import { Command, CommanderError, Option } from 'commander';
import { npmLaunch } from '../config/launch.ts';
import { usageError } from '../domain/errors.ts';
import { PACKAGE_VERSION } from '../domain/package-info.ts';
import { type CliCommand, commandLine, type Output } from './command.ts';
import { EVIDENCE_COMMANDS } from './commands/evidence.ts';
import { KNOWLEDGE_COMMANDS } from './commands/knowledge.ts';
import { REPORT_COMMANDS } from './commands/reports.ts';
import { RESEARCH, RUN_COMMANDS } from './commands/runs.ts';
import { SERVICE_COMMANDS } from './commands/services.ts';
import { WATCH_COMMANDS } from './commands/watches.ts';
import { flagsOf } from './flags.ts';
import { CliSession } from './session.ts';
import { refuseExtraArguments, refuseMistypedCommand, refuseSwallowedFlags } from './slips.ts';

const GROUPS: Record<string, CliCommand[]> = {
  'Research commands:': RUN_COMMANDS,
  'Commands for an agent that writes the report:': EVIDENCE_COMMANDS,
  'Watch commands:': WATCH_COMMANDS,
  'Report commands:': REPORT_COMMANDS,
  'Knowledge base commands:': KNOWLEDGE_COMMANDS,
  'Server and set-up commands:': SERVICE_COMMANDS,
};

export const COMMANDS: CliCommand[] = [RESEARCH, ...Object.values(GROUPS).flat()];

/** What the command line asks for, not yet validated. */
interface Invocation {
  command: CliCommand;
  args: string[];
  flags: Record<string, unknown>;
}

const EXIT_CODES =
  'Exit codes: 0 done, 1 failed, 2 bad usage or settings, 3 incomplete, 4 no evidence, 130 interrupted.';

function configure(parser: Command, command: CliCommand, found: (invocation: Invocation) => void): void {
  const flags = flagsOf(command.options);
  const parameters = command.usage.split(' ').slice(1);
  for (const parameter of parameters) parser.argument(parameter);
  for (const [, option] of flags) parser.addOption(option);
  const examples = command.examples.map((example) => `  ${commandLine(example)}`).join('\n');
  parser
    .summary(command.summary)
    .description([`${command.summary}.`, command.details].filter(Boolean).join(' '))
    .addOption(new Option('--json', 'Print the result as one JSON object'))
    .addHelpText('after', `\nExamples:\n${examples}`)
    .allowExcessArguments()
    .action(() => {
      const { args, parent } = parser;
      const commands = parser.commands.map((other) => other.name());
      if (!parent && args.length === 0)
        throw usageError(
          `Give a question, as in: ${commandLine(command.examples[0] ?? '')}\nSee ${commandLine('--help')} for more.`,
        );
      // More words than a command and its argument are a question without quotes, whose "how" is not "show".
      if (!parent && args.length <= 2) refuseMistypedCommand(args[0] ?? '', [...commands, 'help']);
      refuseExtraArguments(command, args);
      const early = parent?.options.find(
        (option) => option.long !== '--json' && parent.getOptionValueSource(option.attributeName()) === 'cli',
      );
      if (early) throw usageError(`Put ${early.long} after the command's name, "${command.name}".`);
      const given = flags.filter(([, option]) => parser.getOptionValueSource(option.attributeName()) === 'cli');
      const values = given.map(([name, option]) => [name, parser.getOptionValue(option.attributeName())]);
      found({ command, args, flags: Object.fromEntries(values) });
    });
}

export function buildProgram(found: (invocation: Invocation) => void): Command {
  const program = new Command('deep-research')
    .usage('"question" [options]\n       deep-research <command> [options]')
    .enablePositionalOptions()
    .helpOption('-h, --help', 'Show this help')
    .exitOverride()
    .configureOutput({ outputError() {} });
  for (const [heading, commands] of Object.entries(GROUPS)) {
    for (const command of commands) configure(program.command(command.name).helpGroup(heading), command, found);
  }
  configure(program, RESEARCH, found);
  return program
    .version(PACKAGE_VERSION, '-V, --version', 'Print the version')
    .commandsGroup(Object.keys(GROUPS).at(-1) ?? '')
    .helpCommand('help [command]', "Show a command's options and examples")
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .addHelpText('after', `\n${EXIT_CODES}`);
}

/** Undefined when help or the version was printed. */
function parse(argv: string[]): Invocation | undefined {
  let invocation: Invocation | undefined;
  const program = buildProgram((found) => {
    invocation = found;
  });
  const npm = npmLaunch();
  if (npm) {
    const flags = [program, ...program.commands].flatMap(({ options }) => options.map((option) => option.name()));
    refuseSwallowedFlags(npm, flags);
    if (npm.folder) process.chdir(npm.folder);
  }
  try {
    program.parse(argv, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return undefined;
    const problem =
      error.code === 'commander.help'
        ? 'No such command'
        : error.message.replace(/^error: (.)/, (_, first) => first.toUpperCase());
    const named = program.commands.find((command) => command.name() === argv[0]);
    throw usageError(`${problem.replace('\n', ' ')}. See ${commandLine(`${named ? `${argv[0]} ` : ''}--help`)}.`);
  }
  return invocation;
}

async function execute(argv: string[], session: CliSession): Promise<Output | undefined> {
  const invocation = parse(argv);
  if (!invocation) return undefined;
  const { command, args, flags } = invocation;
  const running = command.run(args, flags, session);
  return command.lasting ? running : session.unlessStuck(running);
}

export async function runCli(argv: string[]): Promise<never> {
  // Stdout carries the result alone, and libraries print notes there: Google's does when it finds two credentials.
  globalThis.console = new Console(process.stderr);
  // Read before parsing, so that a command line that does not parse is answered in JSON too.
  const flags = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
  const session = new CliSession(flags.includes('--json'));
  return session.end(await execute(argv, session).catch((error: unknown) => session.failure(error)));
}
