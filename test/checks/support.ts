import { createJudge } from '../../src/checks/judge.ts';
import type { CallContext, LanguageModel, ModelRequest } from '../../src/domain/providers.ts';

const context = {
  signal: new AbortController().signal,
  log: { debug() {} },
  spend() {},
  warn() {},
} as unknown as CallContext;

/** The real judge over a model that answers each field with `answer(its line of the prompt, its name)`. */
export function scriptedJudge(answer: (line: string, field: string) => string | undefined, contextTokens = 100_000) {
  const requests: ModelRequest[] = [];
  const model = {
    contextTokens,
    async generate(request: ModelRequest) {
      requests.push(request);
      const reply = Object.keys(request.schema?.properties ?? {}).map((field) => [
        field,
        answer(request.prompt.match(new RegExp(`^${field}\\b.*(?:\\n[AB]: .*)*`, 'm'))?.[0] ?? '', field),
      ]);
      return { text: JSON.stringify(Object.fromEntries(reply)), thinking: null, finishReason: 'stop', complete: true };
    },
  } as unknown as LanguageModel;
  return { judge: createJudge(model, context), requests };
}

export const agreeing = (contextTokens?: number) =>
  scriptedJudge((_, field) => (field === 'reasons' ? '' : 'supported'), contextTokens);
