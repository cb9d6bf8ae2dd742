// The docs name exactly the commands, flags, tools and options that the code has, and its examples parse.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { flagName } from '../../src/cli/command.ts';
import { buildProgram, COMMANDS } from '../../src/cli/program.ts';
import { CODES } from '../../src/domain/codes.ts';
import { packagePath } from '../../src/domain/package-info.ts';
import { parseOptions } from '../../src/domain/parse-options.ts';
import { requestSchema } from '../../src/domain/request.ts';
import { emptyOutcome } from '../../src/domain/result.ts';
import { TOOLS } from '../../src/mcp/server.ts';

const REQUEST = Object.keys(requestSchema.shape);
const ticked = (text = '') => [...text.matchAll(/`([^`]+)`/g)].map(([, name]) => name!);

/** The cells of the first table under a heading. */
function tableRows(page: string, heading: string): string[][] {
  const section = readFileSync(packagePath('docs', page), 'utf8').split(`\n## ${heading}\n`)[1]!;
  const lines = section
    .match(/(^\|.*\n)+/m)![0]
    .trim()
    .split('\n');
  return lines.slice(2).map((line) => line.split(/(?<!\\)\|/).slice(1));
}

/** A row's names, with the shorthands written out. "Request" covers those that a command takes. */
function namesIn(cell: string, actual: string[], spell = (name: string) => name): string[] {
  const request = /request/i.test(cell) ? REQUEST.map(spell).filter((name) => actual.includes(name)) : [];
  const saving = /saving/i.test(cell) ? ['--save', '--output-dir', '--formats'] : [];
  const waiting = /waiting/i.test(cell) ? ['waitSeconds', 'responseFormat'] : [];
  return [...ticked(cell), ...request, ...saving, ...waiting].sort();
}

test('request options, with their defaults and choices', () => {
  const rows = tableRows('requests.md', 'Options');
  expect(rows.map(([name]) => ticked(name)[0])).toEqual(REQUEST);
  const { properties }: any = requestSchema.toJSONSchema();
  for (const [name, values] of rows) {
    const { default: fallback = [], enum: choices, items } = properties[ticked(name)[0]!];
    if (String(fallback)) expect(values!.replaceAll('`', '')).toContain(`(${fallback})`);
    if (choices ?? items?.enum) expect(ticked(values!.split('(')[0])).toEqual(choices ?? items.enum);
  }
});

test('result fields', () => {
  const fields = tableRows('requests.md', 'Result').map(([name]) => ticked(name)[0]);
  expect(fields).toEqual(expect.arrayContaining(Object.keys(emptyOutcome('completed'))));
});

test('commands and their flags', () => {
  const rows = tableRows('cli.md', 'Commands');
  expect(rows.map(([usage]) => ticked(usage)[0]!.split(' ')[0])).toEqual([
    '"question"',
    ...COMMANDS.slice(1).map(({ name }) => name),
  ]);
  const spell = (name: string) => `--${flagName(name)}`;
  for (const [index, { options }] of COMMANDS.entries()) {
    const flags = Object.keys(options.shape)
      .filter((name) => name !== 'query')
      .map(spell);
    expect(namesIn(rows[index]![1]!, flags, spell)).toEqual(flags.sort());
  }
});

test('tools and their arguments', () => {
  const rows = tableRows('mcp.md', 'Tools');
  expect(rows.map(([name]) => ticked(name)[0])).toEqual(TOOLS.map(({ name }) => name));
  for (const [index, { inputSchema }] of TOOLS.entries()) {
    const names = Object.keys(inputSchema['~standard'].jsonSchema.input({ target: 'draft-2020-12' }).properties!);
    expect(namesIn(rows[index]![1]!, names)).toEqual(names.sort());
  }
});

test.each(COMMANDS.flatMap((command) => command.examples.map((example) => [example, command] as const)))(
  'the example %s is valid',
  (example, expected) => {
    expect.assertions(1);
    const words = example.match(/"[^"]*"|\S+/g)!.map((word) => word.replaceAll('"', ''));
    buildProgram(({ command, args, flags }) => {
      parseOptions(command.options, 'query' in command.options.shape ? { ...flags, query: args[0] } : flags);
      expect(command).toBe(expected);
    }).parse(words, { from: 'user' });
  },
);

test('codes', () => {
  const firstCells = readFileSync(packagePath('docs/codes.md'), 'utf8').match(/^\|[^|]*/gm);
  expect(firstCells.flatMap((cell) => ticked(cell)).sort()).toEqual(CODES.toSorted());
});

test.each([
  'README.md',
  ...readdirSync(packagePath('docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
])('every link of %s leads to a file, and to a heading in it', (page) => {
  const prose = readFileSync(packagePath(page), 'utf8').replace(/```[\s\S]*?```|`[^`\n]*`/g, '');
  const dead = [...prose.matchAll(/\]\((?!https?:|file:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
    const path = packagePath(file ? join(dirname(page), file) : page);
    if (!existsSync(path)) return true;
    const headings = anchor ? readFileSync(path, 'utf8').match(/(?<=^#+ ).*/gm) : undefined;
    return headings?.every(
      (heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-') !== anchor,
    );
  });
  expect(dead.map(([link]) => link)).toEqual([]);
});
