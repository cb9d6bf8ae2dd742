// What a run's searches offered, read or not. A refresh takes none of it for news.
import { hashOf } from '../domain/hash.ts';
import { normalUrl } from '../domain/normal-url.ts';
import type { PlannedSearch } from '../domain/run.ts';
import type { Ports } from './ports.ts';

/** A search's hit, or one version of a stored page. */
export interface Offer {
  url: string;
  hash?: string;
}

/** A digest, so that a run keeps no trace of an address that was forgotten. */
export const offerKey = ({ url, hash }: Offer): string => hashOf([normalUrl(url), hash ?? null]).slice(0, 16);

export const offersStep = ({ path }: PlannedSearch): string => `offers:${path}`;

export async function keepOffers(
  { journal }: Pick<Ports, 'journal'>,
  search: PlannedSearch,
  offers: Offer[],
): Promise<void> {
  await journal.step(offersStep(search), async () => [...new Set(offers.map(offerKey))]);
}
