import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hashOf } from '../domain/hash.ts';
import { renameWhenFree } from '../domain/rename.ts';

/** What a model was paid for outside any run, as small files named by a digest of the question. */
export interface KeptAnswers<Answer> {
  find(question: unknown): Promise<Answer | undefined>;
  keep(question: unknown, answer: Answer): Promise<void>;
}

export function keptAnswers<Answer>(folder: string): KeptAnswers<Answer> {
  const fileOf = (question: unknown): string => join(folder, `${hashOf(question)}.json`);
  return {
    async find(question) {
      const file = fileOf(question);
      return existsSync(file) ? JSON.parse(await readFile(file, 'utf8')) : undefined;
    },
    async keep(question, answer) {
      const draft = join(folder, randomUUID());
      await mkdir(folder, { recursive: true });
      await writeFile(draft, JSON.stringify(answer));
      await renameWhenFree(draft, fileOf(question));
    },
  };
}
