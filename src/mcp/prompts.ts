import { readFile } from 'node:fs/promises';
import type { GetPromptResult, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { packagePath } from '../domain/package-info.ts';

const argsSchema = z.object({ question: z.string().describe('What to find out') });

const DELEGATING =
  'Research the question below with the deep-research tool. While the run is unfinished, wait for it with get-research. Then give me the report with its footnotes, and tell me of any gap or disagreement that it names.';

const asking = (instruction: string, question: string): GetPromptResult => ({
  messages: [{ role: 'user', content: { type: 'text', text: `${instruction}\n\n${question}` } }],
});

/** The Agent Skill's own text, so that the method is written once. */
async function method(): Promise<string> {
  const skill = await readFile(packagePath('skills/deep-research/SKILL.md'), 'utf8');
  return `${skill.slice(skill.indexOf('\n# ')).trim()}\n\n## The question`;
}

/** Clients offer a prompt to their user as a command. */
export function registerPrompts(server: McpServer): void {
  server.registerPrompt(
    'research',
    {
      title: 'Research a question',
      description: 'Has the assistant run deep research, wait for it, and pass on the report with its citations',
      argsSchema,
    },
    ({ question }) => asking(DELEGATING, question),
  );
  server.registerPrompt(
    'guided-research',
    {
      title: 'Research a question, with no model key',
      description: 'Has the assistant plan, search and write by itself, and submit its report to be checked',
      argsSchema,
    },
    async ({ question }) => asking(await method(), question),
  );
}
