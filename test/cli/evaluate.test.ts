import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { QUESTION, RELATED_QUESTION } from '../support/doubles/index.ts';
import { startServices } from '../support/services.ts';

const { doubles, user } = await startServices();
const SMALL = ['--depth', '1', '--breadth', '2'];

function evaluation(rows: (object | string)[], settings?: Record<string, string>) {
  const me = user(settings);
  const lines = rows.map((row) => (typeof row === 'string' ? row : JSON.stringify(row)));
  writeFileSync(join(me.cwd, 'questions.jsonl'), `\ufeff${lines.join('\r\n')}\r\n`);
  return { ...me, args: ['evaluate', 'questions.jsonl', ...SMALL] };
}

test('reports accuracy, support and cost, names bad rows, and pays nothing for a repeat', async () => {
  const { args, json, run } = evaluation([
    { id: 'power', prompt: QUESTION, answer: 'RIGHT-ANSWER', urls: ['https://gold.example/'] },
    '{"prompt": ',
    { id: 'seals', prompt: RELATED_QUESTION, answer: 'WRONG-ANSWER' },
    { question: 'Misnamed?' },
    { prompt: 'Who founded Halvard Marine?' },
  ]);
  doubles.script(({ input }) =>
    input.includes('WRONG-ANSWER') ? { json: { reason: 'It differs.', verdict: 'incorrect' } } : undefined,
  );
  const { code, result } = await json(...args, '--budget', '5');
  expect(code).toBe(3);
  expect(result.rows.map(({ id, answer }: any) => [id, answer?.verdict])).toEqual([
    ['power', 'correct'],
    ['seals', 'incorrect'],
    ['line-5', undefined],
  ]);
  expect(result).toMatchObject({ accuracy: { good: 1, of: 2, method: 'model-judged' }, stopped: null });
  expect(result.citationSupport.good).toBeGreaterThan(5);
  expect(result.costUsd).toBeGreaterThan(0);
  expect(result.warnings.map(({ message }: any) => message)).toEqual([
    'Line 2 of questions.jsonl was skipped. It is not JSON: Unexpected end of JSON input.',
    'Line 4 of questions.jsonl was skipped. prompt is required.',
  ]);
  // The reference answers reach the judge alone, and the other fields nobody.
  expect(doubles.calls.filter(({ input }) => /-ANSWER|gold\.example/.test(input))).toHaveLength(2);

  doubles.reset();
  const again = await run(...args, '--budget', '5');
  expect(again.stdout).toMatch(/Answer accuracy +50\.0% \(1 of 2\), model-judged by gemini/);
  expect(doubles.served()).toEqual([]);
});

test('stops within its budget, and a larger one continues', async () => {
  const { args, json } = evaluation([
    { prompt: 'What does a Petrel turbine weigh?' },
    { prompt: 'How fast is the current in Skerry Sound?' },
  ]);
  const stopped = await json(...args, '--budget', '0.002');
  expect([stopped.code, stopped.result.stopped.code]).toEqual([3, 'budget-reached']);
  expect(stopped.result.costUsd).toBeLessThanOrEqual(0.002);
  const finished = await json(...args, '--budget', '5');
  expect([finished.code, finished.result.rows.length]).toEqual([0, 2]);
});

test('gives up on a bad key, and refuses a file with no question', async () => {
  const failing = evaluation(
    [1, 2, 3, 4].map((n) => ({ prompt: `Question ${n}?`, answer: 'a' })),
    { GEMINI_API_KEY: 'wrong' },
  );
  const { result } = await failing.json(...failing.args, '--budget', '5');
  expect(result).toMatchObject({ stopped: { code: 'runs-failing' }, accuracy: { of: 0 } });
  expect(result.warnings[2].message).toContain('GEMINI_API_KEY');
  const empty = evaluation(['id,prompt']);
  expect(await empty.run(...empty.args, '--budget', '5')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has no question'),
  });
});
