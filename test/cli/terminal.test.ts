import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { packagePath } from '../../src/domain/package-info.ts';
import { QUESTION, RELATED_QUESTION, stepOf } from '../support/doubles/index.ts';
import { requires } from '../support/requires.ts';
import { startServices } from '../support/services.ts';

const tmux = requires('tmux');
const { doubles, user, hold } = await startServices();

function openTerminal() {
  const { cwd, env } = user({ LANG: 'C.UTF-8', SHELL: '/bin/sh' });
  const control = (...args: string[]) =>
    execFileSync(tmux!, ['-u', '-S', join(cwd, 'tmux'), ...args], { cwd, env, encoding: 'utf8' });
  const screen = () => control('capture-pane', '-p', '-S', '-500');
  const see = (pattern: RegExp) =>
    vi.waitFor(() => expect(screen()).toMatch(pattern), { timeout: 60_000, interval: 100 });
  const type = (text: string) => control('send-keys', text, 'Enter');
  const cli = `"${process.execPath}" "${packagePath('dist/cli.js')}"`;
  control('new-session', '-d', '-x', '100', '-y', '30');
  onTestFinished(() => void control('kill-server'));
  return { control, screen, see, type, cli };
}

test.skipIf(!tmux)('a person is asked first, watches the tree, and confirms before forgetting', async () => {
  const { screen, see, type, cli } = openTerminal();
  type(`${cli} projects`);
  await see(/"projects" is not a command. Research it/);
  type('');
  await see(/Nothing was researched/);
  expect(doubles.calls).toEqual([]);

  doubles.script(({ schema }) =>
    schema?.properties?.questions ? { json: { questions: ['Which year?'] } } : undefined,
  );
  type(`${cli} "${QUESTION}" -d 2 -b 2`);
  await see(/Which year\?[\s\S]*Enter to skip/);
  let searches = 0;
  const later = hold(({ service }) => service === 'search' && ++searches > 2);
  type('Only 2025');
  await see(/◐ .*\n├─ ✓ .* findings?\n└─ /);
  expect(doubles.served('model').some(({ input }) => input.includes('Only 2025'))).toBe(true);
  later.release();
  await see(/Run \w+ completed.*\n(.*\n)?Saved /);
  expect(screen()).not.toContain('├─');

  type(`${cli} forget --domain energy.example`);
  await see(/Delete 1 run, \d pages?/);
  type('');
  await see(/Nothing was deleted/);
});

test.skipIf(!tmux)('a person sees the plan and its estimate, and edits it before anything is searched', async () => {
  const { control, see, type, cli } = openTerminal();
  const subQuestions = ['Who built it?', 'What did it cost'];
  const replies = { clarify: { json: { questions: [] } }, plan: { json: { subQuestions } } };
  doubles.script((call) => replies[stepOf(call)]);
  type(`${cli} "${RELATED_QUESTION}" --review-plan --depth 1 --max-age-days 0 --no-save`);
  await see(/at most: 1 search,[\s\S]*1\. Who built it\?/);
  control('send-keys', 'Down', 'Enter');
  await see(/Sub-question 1\./);
  control('send-keys', 'C-u', 'Enter');
  await see(/1\. What did it cost/);
  control('send-keys', 'Down', 'Enter');
  await see(/to drop it\.\n.*What did it cost/);
  type(' to lay the cables?');
  await see(/1\. What did it cost to lay the cables\?/);
  expect(doubles.served('search')).toEqual([]);
  type('');
  await see(/Run \w+ completed/);
  expect(doubles.served('search').map(({ input }) => input)).toEqual(['What did it cost to lay the cables?']);
});
