// What a run waits for on the embedded host: saving pages, and recall over a folder of short documents.
//   npm run bench:store -- [DOCUMENTS]

import { batches } from '../src/domain/batches.ts';
import type { Scope } from '../src/domain/knowledge.ts';
import type { Page } from '../src/domain/pages.ts';
import { forget } from '../src/knowledge/forget.ts';
import { createKnowledgeBase } from '../src/knowledge/knowledge-base.ts';
import { freshDatabase, silentLog } from '../test/support/database.ts';
import { generatePage } from './zipf-text.ts';

const RECALLS = 50;
const documents = Number(process.argv[2] ?? 5000);
const { database, close } = await freshDatabase('');
const knowledge = createKnowledgeBase(database, null);
const context = { signal: new AbortController().signal, log: silentLog, spend() {}, warn: console.error };

let generated = 0;
function pageOf(characters: number): Page {
  const page = generatePage(generated++);
  while (page.text.length < characters) page.text += `\n\n${generatePage(generated++).text}`;
  return { ...page, text: page.text.slice(0, characters) };
}
const pagesOf = (count: number, characters: number): Page[] => Array.from({ length: count }, () => pageOf(characters));

async function timed(name: string, work: () => Promise<unknown>): Promise<void> {
  const started = performance.now();
  await work();
  console.log(`${name}: ${Math.round(performance.now() - started)} ms`);
}

const [short, ids] = [pagesOf(documents, 600), [] as number[]];
await timed(`Save ${documents} documents of 600 B`, async () => {
  for (const batch of batches(short, 200)) ids.push(...(await knowledge.savePages(batch, 'local')).map(({ id }) => id));
});

const scopes: Record<string, Scope> = {
  "the owner's": { kind: 'owner', owner: 'local' },
  'all by id': { kind: 'pages', pageIds: ids },
  'one by id': { kind: 'pages', pageIds: ids.slice(0, 1) },
};
for (const [name, scope] of Object.entries(scopes)) {
  await timed(`${RECALLS} recalls over ${name}`, async () => {
    for (const { text } of short.slice(0, RECALLS)) {
      await knowledge.recallPassages({ text: text.slice(0, 80), scope, limit: 20 }, context);
    }
  });
}

const [together, apart, large] = [pagesOf(40, 20_000), pagesOf(40, 20_000), pagesOf(1, 2_000_000)];
await timed('Save 40 pages of 20 kB in one call', () => knowledge.savePages(together, null));
await timed('Save 40 pages of 20 kB in 40 calls at once', () =>
  Promise.all(apart.map((page) => knowledge.savePages([page], null))),
);
await timed('Save a page of 2 MB', () => knowledge.savePages(large, null));
await timed('Forget that page', () => forget(database, { urls: large.map(({ url }) => url) }, async () => true));
await close();
