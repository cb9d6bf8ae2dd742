// What one call of a guided run works with, and how it records what it shows.
import type { Notice } from '../../domain/errors.ts';
import type { Execution } from '../../domain/execution.ts';
import type { StoredPage } from '../../domain/pages.ts';
import type { RunSource } from '../../domain/run.ts';
import { Budget } from '../budget.ts';
import { RunPages } from '../pages.ts';
import { type Passage, Passages } from '../passages.ts';
import type { SearchPorts } from '../ports.ts';
import { type Handout, Handouts, type Lists } from './handouts.ts';
import { wordingsOf } from './select.ts';

export interface CallPorts extends SearchPorts {
  readonly handouts: Handouts;
  readonly lists: Lists;
  /** Those of this call, so far. The run keeps them too. */
  readonly warnings: Notice[];
}

export async function withPorts<Value>(
  given: Execution,
  { lists, warnings }: Pick<CallPorts, 'lists' | 'warnings'>,
  work: (ports: CallPorts) => Promise<Value>,
): Promise<Value> {
  const { run, spent, model, knowledge } = given;
  function warn({ code, message }: Notice): void {
    given.context.warn({ code, message });
    if (!warnings.some((known) => known.message === message)) warnings.push({ code, message });
  }
  const execution = { ...given, context: { ...given.context, warn } };
  const handouts = await Handouts.load(lists);
  const budget = new Budget(run.request, spent, model);
  const pages = new RunPages(execution, budget);
  const passages = new Passages(knowledge);
  try {
    return await work({
      ...execution,
      budget,
      pages,
      passages,
      documentIds: run.documentIds,
      handouts,
      lists,
      warnings,
    });
  } finally {
    budget.close();
    await pages.close();
  }
}

/** A result lists its sources by relevance. Ours falls in the order of showing, so each keeps the id that it was shown with. */
function asSources({ handouts, pages }: CallPorts, read: StoredPage[]): RunSource[] {
  const hashes = handouts.sources.map(({ pageHash }) => pageHash);
  return [...new Set(read)].map((page) => {
    const at = hashes.indexOf(page.hash);
    return pages.asSource(page, at < 0 ? 0 : Math.max(0.001, 1 - at / 1000));
  });
}

/** Numbers the passages and stores the call. `read` are other pages that it paid for. */
export async function handOut(
  ports: CallPorts,
  passages: Passage[],
  { key, search, read = [] }: Pick<Handout, 'key' | 'search'> & { read?: StoredPage[] },
): Promise<Handout> {
  const { handouts, journal, documentIds } = ports;
  const handout = {
    ...{ key, search, numbered: handouts.number(passages) },
    passages: passages.map(({ page, start, end }) => ({ pageId: page.id, start, end })),
    wordings: passages.flatMap((passage) => wordingsOf(passage, documentIds)).map(({ wording }) => wording),
  };
  // Sources go first: a page that is forgotten takes with it the runs that name it as one.
  const sources = asSources(ports, [...passages.map(({ page }) => page), ...read]);
  await journal.finishSearch({ path: 'shown', status: 'done', sources });
  await handouts.store(handout);
  return handout;
}
