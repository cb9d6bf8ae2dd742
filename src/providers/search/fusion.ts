import { ResearchError } from '../../domain/errors.ts';
import { normalUrl } from '../../domain/normal-url.ts';
import type { SearchHit, SearchProvider } from '../../domain/providers.ts';
import { fuseRanks } from '../../text/rank.ts';

const placeOf = ({ url }: SearchHit): string => normalUrl(url);

/** Asks every provider and merges their rankings. One that fails is a warning, unless all of them do. */
export function fuseSearches(providers: SearchProvider[]): SearchProvider {
  /** A bad key or a spent quota would fail again, so such a provider rests while any other still works. */
  const resting = new Map<SearchProvider, ResearchError>();

  return {
    name: providers
      .map(({ name }) => name)
      .sort()
      .join('+'),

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

      const hits = new Map<string, SearchHit>();
      for (const hit of rankings.flat()) {
        const known = hits.get(placeOf(hit));
        hits.set(placeOf(hit), { ...(known ?? hit), publishedAt: known?.publishedAt ?? hit.publishedAt });
      }
      return fuseRanks(rankings.map((ranking) => [...new Set(ranking.map(placeOf))]))
        .flatMap(({ item }) => hits.get(item) ?? [])
        .slice(0, query.limit);
    },
  };
}
