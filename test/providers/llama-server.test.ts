// The real llama.cpp server. Its model knows nothing, so this tests the protocol and the limits, not any answer.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { askJson } from '../../src/domain/ask-json.ts';
import { createProviders } from '../../src/providers/registry.ts';
import { silentLog } from '../support/database.ts';
import { freePort } from '../support/ports.ts';
import { requires } from '../support/requires.ts';
import { memoryWaits, modelRequest, recordingContext } from './harness.ts';
import { tinyModel } from './tiny-model.ts';

const program = requires('llamaServer')!;
/** With thinking on, the prompt is 1,000 tokens longer. */
const TEMPLATE = `{% for m in messages %}{{ m.role }}:{{ m.content }}\n{% endfor %}{% if enable_thinking is not false %}${'t'.repeat(1000)}{% endif %}assistant:`;

describe.skipIf(!program)('llama-server with -c 8192', () => {
  let address: string;
  const model = (contextTokens?: number) =>
    createProviders(
      { openai: { baseUrl: `${address}/v1`, model: 'tiny', contextTokens } },
      { waits: memoryWaits(), log: silentLog },
    ).model({ backend: 'openai' })!;

  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), 'llama-'));
    const [file, port] = [join(folder, 'tiny.gguf'), await freePort()];
    writeFileSync(file, tinyModel());
    const flags = `--offline --host 127.0.0.1 --port ${port} -c 8192 --threads 1 --jinja --reasoning on`.split(' ');
    const server = spawn(program, [...flags, '--model', file, '--chat-template', TEMPLATE], { stdio: 'ignore' });
    address = `http://127.0.0.1:${port}`;
    await vi.waitFor(async () => expect((await fetch(`${address}/health`)).ok).toBe(true), {
      timeout: 60_000,
      interval: 100,
    });
    return () => {
      server.kill('SIGKILL');
      rmSync(folder, { recursive: true });
    };
  });

  test('takes our schema, and its reply fits it', async () => {
    const schema = z.object({ verdict: z.enum(['supported', 'unsupported']), sure: z.boolean() });
    const reply = await askJson(model(), { ...modelRequest(), schema }, recordingContext());
    expect(schema.safeParse(reply).success).toBe(true);
  });

  test('is told not to think in a small context, and says what its cache held', async () => {
    const context = recordingContext();
    for (const size of [32_000, 8192, 8192]) await model(size).generate(modelRequest({ maxOutputTokens: 5 }), context);
    const [thinking, plain, again] = context.spends;
    expect(thinking!.inputTokens! - plain!.inputTokens!).toBe(1000);
    expect(again?.cachedTokens).toBeGreaterThan(0);
  });

  test('four prompts that overflow its context only together are all answered', async () => {
    const context = recordingContext();
    const info = vi.fn();
    context.log = { ...context.log, info };
    const shared = model();
    const ask = (letter: string) =>
      shared.generate(modelRequest({ prompt: letter.repeat(3500), maxOutputTokens: 700 }), context);
    const replies = await Promise.all([...'wxyz'].map(ask));
    expect(replies.map(({ text }) => text)).toEqual(Array(4).fill('a'.repeat(700)));
    expect(info.mock.calls[0]?.[0].reason).toContain('Context size has been exceeded');
  });

  test('a prompt that is too long by itself is named as such', async () => {
    const call = model().generate(modelRequest({ prompt: 'x'.repeat(9000) }), recordingContext());
    await expect(call).rejects.toMatchObject({ code: 'context-exceeded' });
  });
});
