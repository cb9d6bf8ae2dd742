// The rows that the user did not give: one for each document, or those that the run's first searches name.
import type { StoredPage } from '../../domain/pages.ts';
import type { StoredSearch } from '../../domain/run.ts';
import { LONGEST_NAME, MOST_ROWS } from '../../domain/table.ts';
import { oneLine } from '../../text/text.ts';
import type { Clerk } from '../analysts/clerk.ts';
import { placeKey, type QuotedFinding } from '../findings.ts';
import { publicFindings } from '../plan.ts';
import { type Ports, remembered } from '../ports.ts';
import type { NewRow } from './cells.ts';
import { names } from './matching.ts';

const fileNameOf = ({ url }: StoredPage): string => {
  const [name = url] = /[^/:]+(?=\/?$)/.exec(url) ?? [];
  return new URLSearchParams(`name=${name.replace(/[+&]/g, encodeURIComponent)}`).get('name') ?? name;
};

/** Rows for the documents that have none yet. Documents with one title are told apart by their files' names. */
export async function documentRows({ pages, documentIds }: Ports, known: NewRow[]): Promise<NewRow[]> {
  const documents = (await pages.get(documentIds)).filter((page) => pages.admits(page));
  const taken = new Set(known.map(({ row }) => row));
  return documents
    .filter(({ url }) => !known.some(({ document }) => document === url))
    .map((page) => {
      const title = oneLine(page.title).slice(0, LONGEST_NAME);
      const isShared = documents.some((other) => other !== page && other.title === page.title);
      const name = title && isShared ? `${title} (${fileNameOf(page)})` : title || fileNameOf(page);
      let row = name;
      for (let copy = 2; taken.has(row); copy++) row = `${name} (${copy})`;
      taken.add(row);
      return { row, document: page.url, private: true };
    });
}

export const mentions = ({ quote, context }: QuotedFinding, row: string): boolean => names(`${quote}\n${context}`, row);

/** Only a row that was named from public findings alone may be searched for on the web. */
export async function foundRows(
  ports: Ports,
  clerk: Clerk,
  { findings, searches }: { findings: QuotedFinding[]; searches: StoredSearch[] },
): Promise<NewRow[]> {
  const namedFrom = async (citables: QuotedFinding[]): Promise<string[]> => {
    if (citables.length === 0) return [];
    const proposed = await remembered(ports, 'rows', citables.map(placeKey), () => clerk.nameRows({ citables }));
    return proposed.filter((name) => name.length <= LONGEST_NAME && citables.some((one) => mentions(one, name)));
  };
  const open = publicFindings(ports, searches, findings);
  const publicNames = await namedFrom(open);
  const allNames = open.length < findings.length ? await namedFrom(findings) : publicNames;
  const isSame = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
  return allNames
    .filter((name, at) => allNames.findIndex((other) => isSame(other, name)) === at)
    .slice(0, MOST_ROWS)
    .map((name) => {
      const row = publicNames.find((other) => isSame(other, name));
      return row ? { row } : { row: name, private: true };
    });
}
