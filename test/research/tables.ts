// Two hosts, and a model that can fill a table of their prices and backups.
export const HOSTS = [
  {
    url: 'https://aldmoor.example/',
    title: 'Aldmoor',
    markdown: 'The monthly price of Aldmoor is 14 crowns.\n\nAldmoor keeps backups for 30 days.',
  },
  {
    url: 'https://birchley.example/',
    title: 'Birchley',
    markdown: 'The monthly price of Birchley is 22 crowns.\n\nBirchley has offices in three towns.',
  },
];

export const statusesOf = ({ table }): string =>
  table.rows.flatMap(({ cells }) => cells.map(({ status }) => status)).join(' ');

export const notingAll = ({ input }) => ({
  findings: [...input.matchAll(/^\[(\d+)\] (?!The weather)/gm)].map(([, id]) => ({ sentenceIds: [id], claim: '' })),
});

export const wording = ({ schema }) => ({
  language: 'en',
  topic: '',
  columns: { c1: { keywords: 'monthly price' }, c2: { keywords: 'backups', otherKeywords: 'snapshots' } },
  ...(schema.properties.rowQueries && { rowQueries: ['hosts monthly price'] }),
});

export function fillingRows({ input }) {
  const row = /<search>\n(.*)/.exec(input)[1];
  const cellOf = (unit: string) => {
    const quotes = input
      .replace(/ ?‹[^›\n]*›/g, '')
      .matchAll(new RegExp(`^\\[(F\\d+)\\] .*${row}\\D*(\\d+ ${unit})`, 'gm'));
    const [first, ...conflicting] = [...quotes].map(([, id, value]) => ({ findingIds: [id], value }));
    return { ...first, conflicting };
  };
  return { cells: { c1: cellOf('crowns'), c2: cellOf('days') } };
}
