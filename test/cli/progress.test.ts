import { expect, test, vi } from 'vitest';
import { Progress } from '../../src/cli/progress.ts';
import { summariseUsage } from '../../src/domain/usage.ts';

const look = (status, ...outcomes) => ({
  status,
  phase: 'researching',
  plan: null,
  waits: [],
  usage: summariseUsage([]),
  nodes: outcomes.map((outcome, index) => ({
    path: `${index + 1}`,
    query: 'tides',
    status: outcome,
    claims: outcome === 'done' ? ['A claim.'] : [],
  })),
});

async function linesFor(...looks) {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  try {
    await Progress.during('Starting', async (progress) => looks.forEach(progress.showRun));
    return write.mock.calls.map(([line]) => String(line).trimEnd());
  } finally {
    write.mockRestore();
  }
}

test.each(['completed', 'partial', 'paused', 'cancelled', 'failed'])(
  'each query is reported once, also when it ends between the last look and a run that is %s',
  async (ending) => {
    const lines = await linesFor(
      look('running', 'pending', 'pending', 'pending'),
      look('running', 'done', 'pending', 'pending'),
      look(ending, 'done', 'done', 'failed'),
    );
    expect(lines).toEqual([
      'Researching: 0 of 3 queries done, 0 findings',
      '  1 tides: 1 finding',
      '  2 tides: 1 finding',
      '  3 tides: failed',
    ]);
  },
);

test('a run that had already ended shows no progress', async () => {
  expect(await linesFor(look('completed', 'done'))).toEqual([]);
});

test('sub-questions are shown as they are answered, and so is every wait', async () => {
  const planned = (status, waits = []) => ({
    ...look('running', 'pending'),
    plan: { questions: [{ id: 1, text: 'When is high tide?', status }] },
    waits,
  });
  const wait = { on: 'Gemini', until: '2031-01-01T10:20:30.000Z', reason: 'its rate limit was reached' };
  expect(
    (await linesFor(planned('open'), planned('open', [wait]), planned('answered'))).filter((line) =>
      line.startsWith(' '),
    ),
  ).toEqual([
    '  Q1 When is high tide? (open)',
    '  Waiting for Gemini until 10:20:30 UTC: its rate limit was reached',
    '  Q1 When is high tide? (answered)',
  ]);
});
