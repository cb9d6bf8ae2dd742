// Multi-hop retrieval over a stored corpus: the extractive analyst beside one BM25 search.
//   npm run bench:multihop -- FOLDER [SET…], where FOLDER/SET holds corpus.jsonl and questions.jsonl
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { LOCAL_CALLER } from '../src/domain/service.ts';
import { fold } from '../src/text/text.ts';
import { startDoubles } from '../test/support/doubles/index.ts';
import { startProduct } from '../test/support/product.ts';
import { mean } from './figures.ts';

const paragraphSchema = z.object({ id: z.string(), title: z.string(), text: z.string() });
const questionSchema = z.object({ question: z.string(), answer: z.string().nullable(), gold: z.array(z.string()) });
type Question = z.infer<typeof questionSchema>;
type Attempt = { urls: string[]; text: string };

const [data, ...named] = process.argv.slice(2);
if (!data) throw new Error('Name the data folder: npm run bench:multihop -- FOLDER');

const rowsOf = <Row>(file: string, schema: z.ZodType<Row>): Row[] =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => schema.parse(JSON.parse(line)));
const percent = (shares: number[]): number => Number((100 * mean(shares)).toFixed(1));

async function score(questions: Question[], attempt: (question: string) => Promise<Attempt>): Promise<object> {
  const started = performance.now();
  const rows: { recall5: number; allGold10: number; hasAnswer?: number }[] = [];
  for (const { question, answer, gold } of questions) {
    const { urls, text } = await attempt(question);
    const ranked = [...new Set(urls.map((url) => basename(url, '.md')))];
    const found = (top: number): number => mean(gold.map((id) => Number(ranked.slice(0, top).includes(id))));
    // No passage holds the answer to a yes-or-no question.
    const hasAnswer = !answer || /^(yes|no)$/i.test(answer) ? undefined : Number(fold(text).includes(fold(answer)));
    rows.push({ recall5: found(5), allGold10: Number(found(10) === 1), hasAnswer });
  }
  return {
    'recall@5': percent(rows.map(({ recall5 }) => recall5)),
    'all-gold@10': percent(rows.map(({ allGold10 }) => allGold10)),
    'answer in the text': percent(rows.flatMap(({ hasAnswer }) => hasAnswer ?? [])),
    'ms a question': Math.round((performance.now() - started) / questions.length),
  };
}

const doubles = await startDoubles();
for (const set of named.length > 0 ? named : ['multihop', 'multihop-2wiki']) {
  const { app, home, research, close } = await startProduct({ ...doubles.env, EMBEDDING_MODEL: 'off' });
  const corpus = join(home, 'corpus');
  mkdirSync(corpus);
  for (const { id, title, text } of rowsOf(join(data, set, 'corpus.jsonl'), paragraphSchema)) {
    writeFileSync(join(corpus, `${id}.md`), `# ${title}\n\n${text}\n`);
  }
  await app.add({ sources: [corpus], embed: false, caller: LOCAL_CALLER });
  const questions = rowsOf(join(data, set, 'questions.jsonl'), questionSchema);
  const tree = { depth: 3, breadth: 3, search: ['knowledge'], maxAgeDays: 0 };

  const table = {
    'One BM25 search (its top 10)': await score(questions, async (question) => {
      const { matches } = await app.library.recall(question, 10, LOCAL_CALLER);
      return { urls: matches.map(({ url }) => url), text: matches.map(({ text }) => text).join('\n') };
    }),
    'Extractive analyst (its digest)': await score(questions, async (query) => {
      const { sources, report } = await research({ query, ...tree, backend: 'none' });
      // The title repeats the question, which may name the answer.
      return { urls: sources.map(({ url }) => url), text: report.slice(report.indexOf('\n')) };
    }),
    "The model's double (passages shown)": await score(questions, async (query) => {
      doubles.reset();
      const { sources } = await research({ query, ...tree });
      const shown = doubles.calls.map(({ input }) => /<pages>[\s\S]*<\/pages>/.exec(input)?.[0] ?? '');
      return { urls: sources.map(({ url }) => url), text: shown.join('\n') };
    }),
  };
  console.log(`${set}: ${questions.length} questions`);
  console.table(table);
  await close();
}
await doubles.close();
