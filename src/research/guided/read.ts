// One source of a guided run, in order or where it matches some words, a reply's worth at a time.
import { usageError } from '../../domain/errors.ts';
import { isUrl } from '../../domain/filters.ts';
import type { ReadRequest, SourcePage } from '../../domain/guided.ts';
import { hashOf } from '../../domain/hash.ts';
import type { StoredPage } from '../../domain/pages.ts';
import { shown } from '../../domain/parse-options.ts';
import { isNavigation } from '../../text/navigation.ts';
import { type Passage, passagesOf } from '../passages.ts';
import { joined, stretchesOf, widened } from '../whole-passages.ts';
import { type CallPorts, handOut } from './call.ts';
import { sizeInReply } from './handouts.ts';
import { FLOOR, PASSAGE_ROOM } from './select.ts';

const MOST_MATCHES = 20;

/** A document goes by its address, its path, or any end of that, such as its file's name. */
function isCalled({ url }: StoredPage, name: string): boolean {
  const path = url
    .replace(/^attachment:/, '/')
    .replace(/(?:%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString());
  return url === name || path.endsWith(`/${name.replaceAll('\\', '/').replace(/^\.?\//, '')}`);
}

async function sourceCalled(ports: CallPorts, name: string): Promise<StoredPage> {
  const { handouts, pages, documentIds, directReader } = ports;
  const pageIds = handouts.sources.map(({ pageId }) => pageId);
  if (isUrl(name) && URL.canParse(name)) {
    return (await pages.get(pageIds)).find(({ url }) => url === name) ?? pages.read(name, directReader);
  }
  const [, number] = /^(?:source )?(\d+)$/i.exec(name) ?? [];
  const [, id] = /^\[?S(\d+)\]?$/.exec(name) ?? [];
  const pageId = id ? handouts.sentences[Number(id) - 1]?.pageId : pageIds[Number(number) - 1];
  const [page, another] = pageId
    ? await pages.get([pageId])
    : (await pages.get([...pageIds, ...documentIds])).filter((one) => isCalled(one, name));
  if (page && (!another || another.url === page.url)) return page;
  if (page) throw usageError(`Several sources are called ${shown(name)}. Give the sourceId, or the whole address.`);
  const ids = pageIds.length > 0 ? `a sourceId from 1 to ${pageIds.length}, ` : '';
  throw usageError(
    `This run has no source ${shown(name)}. Give ${ids}the name of one of its documents, or an http(s) URL. To add a file, search with it in "from".`,
    'page-not-found',
  );
}

/** Best first. */
async function matchesIn({ passages }: CallPorts, page: StoredPage, words: string): Promise<Passage[]> {
  const ranked = await passages.rank({ query: words, purpose: '' }, [page]);
  const parts: Passage[] = [];
  const isNew = (at: number): boolean => !parts.some(({ start, end }) => start <= at && at < end);
  const matches = ranked
    .filter((one) => one.score >= FLOOR && !isNavigation(page, one))
    .sort((a, b) => b.score - a.score);
  for (const match of matches.slice(0, MOST_MATCHES)) parts.push(...stretchesOf(widened(match), isNew));
  return parts;
}

/** There is always a first page. */
function inPages(passages: Passage[]): Passage[][] {
  const pages: Passage[][] = [[]];
  let room = PASSAGE_ROOM;
  for (const passage of passages) {
    const size = sizeInReply(passage);
    if (size > room && pages.at(-1)?.length) {
      pages.push([]);
      room = PASSAGE_ROOM;
    }
    pages.at(-1)?.push(passage);
    room -= size;
  }
  return pages;
}

export async function readSource(
  ports: CallPorts,
  { source, find, page }: Omit<ReadRequest, 'runId'>,
): Promise<Omit<SourcePage, 'runId'>> {
  const { handouts } = ports;
  const document = await sourceCalled(ports, source);
  const parts = find
    ? await matchesIn(ports, document, find)
    : joined(passagesOf(document).flatMap((one) => stretchesOf(one)));
  const pages = inPages(parts);
  const wanted = pages[page - 1];
  if (!wanted) throw usageError(`page must be at most ${pages.length}, not ${page}.`);
  const passages = joined(wanted);
  const key = hashOf([document.id, find, page]);
  if (!handouts.all.some((handout) => handout.key === key)) await handOut(ports, passages, { key, read: [document] });
  return { passages: handouts.present(passages), page, pageCount: pages.length };
}
