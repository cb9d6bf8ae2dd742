import type { Earlier } from '../earlier.ts';
import { asksOnlyForForm } from '../follow-up-words.ts';
import { isPublicSearch } from '../plan.ts';
import type { Ports } from '../ports.ts';
import { wholeReading } from './documents.ts';
import { type Adopted, adopt, findingsOf } from './known.ts';
import type { Seed, Sown } from './seed.ts';

/** A follow-up starts from all that the run before it found, and may go wherever a new question would. */
export function followUpSeed(ports: Ports, earlier: Earlier, asNew: Seed): Seed {
  const { pages, run, documentIds, context } = ports;
  const staysOffTheWeb = earlier.isQuestionPrivate && asNew.reaches.includes('web');
  if (staysOffTheWeb) {
    const message =
      'This question was suggested by a report on private text, so it was not searched for on the web. To search there too, ask it in your own words.';
    context.warn({ code: 'kept-off-the-web', message });
  }

  async function sow(): Promise<Sown> {
    const replaced = new Set(earlier.run.documentIds);
    for (const id of documentIds) replaced.delete(id);
    const usable = (await findingsOf(ports, earlier.record)).filter(
      ({ page }) => pages.admits(page) && !replaced.has(page.id),
    );
    // Any other claim may have been worded with private text in sight, whichever page it quotes.
    const publicPaths = earlier.record.nodes.filter(isPublicSearch).map(({ path }) => path);
    const isPublic = ({ finding, page }: Adopted): boolean =>
      !earlier.isPrivate || (publicPaths.includes(finding.nodePath) && !pages.isPrivate(page));
    const [open, closed] = [usable.filter(isPublic), usable.filter((one) => !isPublic(one))];
    await adopt(ports, { goal: 'What the earlier run found', reach: 'known' }, open);
    await adopt(ports, { path: '0p', goal: 'What the earlier run found in your sources', reach: 'given' }, closed);

    const claimsOf = (some: Adopted[]): string[] => some.map(({ finding }) => finding.claim);
    const read = new Set([...earlier.run.documentIds, ...earlier.record.sources.map(({ pageId }) => pageId)]);
    const mayRest = usable.length > 0 && !run.request.plan && documentIds.every((id) => read.has(id));
    return {
      searches: (await wholeReading(ports, documentIds)) ?? [],
      known: claimsOf(open),
      knownPrivately: claimsOf(closed),
      ...(mayRest && { suffices: asksOnlyForForm(run.request.query) ? 'surely' : 'perhaps' }),
    };
  }

  return { ...asNew, reaches: asNew.reaches.filter((reach) => !staysOffTheWeb || reach !== 'web'), sow };
}
