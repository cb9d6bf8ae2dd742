import { parse } from 'tldts';
import { DAY_MS, isUrl } from '../domain/filters.ts';
import type { PopularityOf } from '../domain/providers.ts';
import type { Tier } from '../domain/result.ts';
import { wordSet } from '../text/text.ts';

export const TIER_WEIGHTS: Record<Tier, number> = {
  authoritative: 1,
  reputable: 0.7,
  neutral: 0.4,
  questionable: 0.1,
};

/** Feeds behind a login, under any country's suffix. */
const NEVER_READ = wordSet('pinterest facebook instagram tiktok snapchat twitter');
const NEVER_READ_HOSTS = wordSet('x.com t.co fb.com fb.watch pin.it threads.net threads.com');
/** Where those companies speak for themselves. */
const OWN_VOICE = /^(?:about|business|developers?|docs|engineering|help|investors?|newsroom|research|transparency)$/;
/** Anyone can post, and others correct it. */
const MODERATED = wordSet(`
  wikipedia.org wiktionary.org wikibooks.org wikidata.org wikimedia.org stackoverflow.com stackexchange.com
  serverfault.com superuser.com askubuntu.com mathoverflow.net`);
const OPEN_TO_ALL = wordSet(`
  academia.edu blogger.com blogspot.com bsky.app csdn.net dev.to docs.google.com drive.google.com fandom.com
  github.com github.io githubusercontent.com gitlab.com gitlab.io groups.google.com hashnode.dev huggingface.co
  issuu.com linkedin.com livejournal.com medium.com netlify.app news.ycombinator.com notion.site pages.dev
  pastebin.com quora.com reddit.com researchgate.net scribd.com sites.google.com slideshare.net substack.com
  tumblr.com vercel.app vimeo.com weebly.com wixsite.com wordpress.com youtu.be youtube.com zhihu.com`);
const FORUM = /^(?:forums?|community|discuss|discussions|answers)(?:\.|$)/;
const OFFICIAL_SUFFIX = /^(?:gov|mil|edu|int)$|(?:^|\.)(?:gov|govt|gouv|gob|go|gv|mil|edu|ac)\.[a-z]{2}$/;
const OFFICIAL_HOSTS = wordSet(`
  arxiv.org europa.eu un.org admin.ch bund.de canada.ca gc.ca gouv.fr nhs.uk parliament.uk gov.scot gov.wales
  ethz.ch epfl.ch utoronto.ca mcgill.ca ubc.ca tum.de`);
const THROWAWAY_SUFFIXES = wordSet('tk ml ga cf gq top click buzz loan icu cfd sbs');

const hundredths = (value: number): number => Math.round(value * 100) / 100;

function isUnder(host: string, domains: Set<string>): boolean {
  return host.split('.').some((_, index, labels) => domains.has(labels.slice(index).join('.')));
}

/** Falls with the logarithm of the rank, within each band. */
function scoreOfRank(rank: number): number {
  const magnitude = Math.log10(rank);
  if (rank <= 10_000) return 1 - (0.1 * magnitude) / 4;
  if (rank <= 100_000) return 0.89 - 0.19 * (magnitude - 4);
  return Math.max(0.5, 0.69 - 0.19 * (magnitude - 5));
}

/** How far a host is trusted before its page is read, from 0 (never read) to 1 (the user's own documents). */
export function baseScore(url: string, rank: ReturnType<PopularityOf>): number {
  if (!isUrl(url)) return 1;
  const { hostname, subdomain, domainWithoutSuffix, publicSuffix, isIp } = parse(url);
  const [host, name, suffix] = [hostname ?? '', domainWithoutSuffix ?? '', publicSuffix ?? ''];
  if ((NEVER_READ.has(name) || isUnder(host, NEVER_READ_HOSTS)) && !OWN_VOICE.test(subdomain ?? '')) return 0;
  if (isUnder(host, MODERATED)) return 0.6;
  if (isUnder(host, OPEN_TO_ALL) && host !== 'docs.github.com') return 0.5;
  if (OFFICIAL_SUFFIX.test(suffix) || isUnder(host, OFFICIAL_HOSTS)) return 0.95;
  if (rank === 'unknown') return 0.55;
  if (rank !== 'unlisted') return FORUM.test(subdomain ?? '') ? 0.5 : hundredths(scoreOfRank(rank));
  const signs = [isIp, THROWAWAY_SUFFIXES.has(suffix), name.replace(/^xn--/, '').split('-').length > 3];
  return hundredths(Math.max(0.2, 0.45 - 0.1 * signs.filter(Boolean).length));
}

const MONTH_MS = (365.25 / 12) * DAY_MS;
const RECENCY: [underMonths: number, factor: number][] = [
  [6, 1.1],
  [12, 1.05],
  [24, 1],
  [36, 0.95],
  [48, 0.9],
];

function recencyOf(publishedAt: string | null, now: Date): number {
  const age = now.getTime() - Date.parse(publishedAt ?? '');
  // A date in the future is a mistake, so the page counts as undated.
  if (Number.isNaN(age) || age < -DAY_MS) return 1;
  return RECENCY.find(([months]) => age < months * MONTH_MS)?.[1] ?? 0.85;
}

export function sourceScore(base: number, publishedAt: string | null, now: Date): { score: number; tier: Tier } {
  const score = hundredths(Math.min(1, base * recencyOf(publishedAt, now)));
  if (score >= 0.85) return { score, tier: 'authoritative' };
  if (score >= 0.65) return { score, tier: 'reputable' };
  return { score, tier: score >= 0.4 ? 'neutral' : 'questionable' };
}

/** Who publishes a page: its registrable domain. Each of the user's own documents stands for itself. */
export function siteOf(url: string): string {
  if (!isUrl(url)) return url;
  const { domain, hostname } = parse(url, { allowPrivateDomains: true });
  return domain ?? hostname ?? url;
}
