import type { Reach } from '../analysts/analyst.ts';
import { scopeOf } from '../investigate.ts';
import type { Ports } from '../ports.ts';
import { wholeReading } from './documents.ts';
import { recall } from './known.ts';
import type { Seed } from './seed.ts';

/** A new question starts from the user's documents, and from what earlier runs found. */
export async function questionSeed(ports: Ports, size: Pick<Seed, 'rounds' | 'breadth'>): Promise<Seed> {
  const { webSearch, documentIds, model, run } = ports;
  const given = await wholeReading(ports, documentIds);
  const searchesStore = run.request.search.includes('knowledge');
  const reaches: Reach[] = [];
  if (webSearch) reaches.push('web');
  if (searchesStore || (documentIds.length > 0 && !given)) reaches.push('local');
  // With no model and no web, nothing is saved by reuse.
  const recalls = webSearch !== null || (searchesStore && model !== null);
  return {
    ...size,
    reaches,
    sow: async () => ({
      searches: given ?? [],
      known: recalls ? await recall(ports, webSearch ? { kind: 'public' } : scopeOf(ports)) : [],
    }),
  };
}
