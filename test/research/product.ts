import { afterAll, beforeEach } from 'vitest';
import { QUESTION, SMALL_WEB, type Step, startDoubles, stepOf, type WebPage } from '../support/doubles/index.ts';
import { startProduct } from '../support/product.ts';

/** The product and the doubles for one test file. Every test starts with nothing stored, and with these pages. */
export async function startResearch(pages: WebPage[] = SMALL_WEB) {
  const doubles = await startDoubles({ pages });
  const product = await startProduct({ ...doubles.env, DEEP_RESEARCH_ALLOWED_HOSTS: '*.intranet.example' });
  const setWeb = (next: WebPage[]) => {
    for (const { url } of doubles.web.pages) doubles.web.delete(url);
    for (const page of next) doubles.web.set(page);
  };
  afterAll(() => product.close().finally(() => doubles.close()));
  beforeEach(async () => {
    doubles.reset();
    setWeb(pages);
    const { rows } = await product.database.pool.query(`
      select format('%I.%I', schemaname, tablename) as name from pg_tables
      where schemaname = 'deep_research' and tablename !~ 'migration|worker'`);
    await product.database.pool.query(`truncate ${rows.map(({ name }) => name).join(', ')}`);
  });
  const research: typeof product.research = (options, task) => product.research({ query: QUESTION, ...options }, task);
  const callsTo = (step: Step) => doubles.served().filter((call) => stepOf(call) === step);
  return { ...product, doubles, setWeb, research, callsTo };
}
