import { ResearchError } from '../../domain/errors.ts';
import { mergePapers, type Paper, workKeys } from '../../domain/papers.ts';
import type { SearchHit, SearchProvider } from '../../domain/providers.ts';
import { fuseRanks } from '../../text/rank.ts';

/** A paper's record says the most, above all with an open full text. Text that came with a hit spares a fetch. */
function worthOf({ paper, page }: SearchHit): number {
  if (!paper) return page ? 1 : 0;
  return paper.abstractOnly ? 2 : 3;
}

const isPreprint = ({ venue }: Paper): boolean => /^(a|bio|med)rxiv\b/i.test(venue ?? '');

function merged(copies: SearchHit[]): SearchHit {
  const [best, ...others] = copies.toSorted((a, b) => worthOf(b) - worthOf(a)) as [SearchHit, ...SearchHit[]];
  // The text may be a preprint's, but what gets cited is the journal's version.
  const published = copies.find((copy) => copy.paper?.doi && !isPreprint(copy.paper))?.paper;
  const read =
    best.paper && published && isPreprint(best.paper)
      ? { ...best.paper, doi: published.doi, venue: published.venue }
      : best.paper;
  const paper = others.reduce((known, other) => mergePapers(known, other.paper), read);
  const publishedAt = [best, ...others].find((copy) => copy.publishedAt)?.publishedAt ?? null;
  return { ...best, publishedAt, ...(paper && { paper }) };
}

/** The rankings as one, in which each page, or each paper wherever it was found, is a single hit. */
function fuse(rankings: SearchHit[][]): SearchHit[] {
  // A hit that shares keys with two works shows them to be one.
  let works: { keys: string[]; copies: SearchHit[] }[] = [];
  for (const hit of rankings.flat()) {
    const keys = workKeys(hit);
    const same = works.filter((work) => work.keys.some((key) => keys.includes(key)));
    const joined = {
      keys: [...same.flatMap((work) => work.keys), ...keys],
      copies: [...same.flatMap((work) => work.copies), hit],
    };
    works = [...works.filter((work) => !same.includes(work)), joined];
  }
  const copiesOf = (hit: SearchHit): SearchHit[] => works.find(({ copies }) => copies.includes(hit))?.copies ?? [hit];
  return fuseRanks(rankings.map((ranking) => [...new Set(ranking.map(copiesOf))])).map(({ item }) => merged(item));
}

/** Asks every provider and merges their rankings. One that fails is a warning, unless all of them do. */
export function fuseSearches(providers: SearchProvider[]): SearchProvider {
  /** A bad key or a spent quota would fail again, so such a provider rests while any other still works. */
  const resting = new Map<SearchProvider, ResearchError>();

  return {
    name: providers
      .map(({ name }) => name)
      .sort()
      .join('+'),
    customUsd: providers.find(({ customUsd }) => customUsd)?.customUsd,

    async search(query, context) {
      if (resting.size === providers.length) resting.clear();
      const failures = new Map(resting);
      const ask = (provider: SearchProvider): Promise<SearchHit[]> =>
        provider.search(query, context).catch((error: unknown) => {
          if (context.signal.aborted || !(error instanceof ResearchError)) throw error;
          if (error.kind === 'fatal' || error.kind === 'quota') resting.set(provider, error);
          failures.set(provider, error);
          return [];
        });
      const rankings = await Promise.all(providers.filter((provider) => !resting.has(provider)).map(ask));

      const errors = [...failures.values()];
      // The mildest error is thrown, since the run can go on while any provider can.
      if (errors.length === providers.length) {
        throw errors.find(({ kind }) => kind !== 'fatal' && kind !== 'quota') ?? errors[0];
      }
      for (const [{ name }, { message }] of failures) {
        context.warn({ code: 'search-failed', message: `Searching went on without ${name}. ${message}` });
      }

      return fuse(rankings).slice(0, query.limit);
    },
  };
}
