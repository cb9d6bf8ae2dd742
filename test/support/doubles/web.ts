// The web that the doubles search and scrape. Every place, name and figure in it is invented.

export interface WebPage {
  url: string;
  title: string;
  markdown: string;
  publishedAt?: string;
  /** What the site answers. A scrape of an error page still succeeds, and is billed. */
  status?: number;
  /** Makes the page a PDF of this many pages, each of which is `markdown`. */
  pdfPages?: number;
  /** What the catalogues say of it. With `isOpen`, they give its address as an open full text. */
  paper?: { doi: string; authors: string[]; venue?: string; retracted?: boolean; isOpen?: boolean };
}

export const QUESTION = 'How much power does the Skerry Sound tidal array produce, and what did it cost?';
export const RELATED_QUESTION = 'How do the turbines of the Skerry Sound tidal array affect seals and fishing?';

const page = (url: string, title: string, publishedAt: string | undefined, ...blocks: string[]): WebPage => ({
  url,
  title,
  publishedAt,
  markdown: [`# ${title}`, ...blocks].join('\n\n'),
});

export const SMALL_WEB: WebPage[] = [
  page(
    'https://energy.example/skerry-sound',
    'Skerry Sound tidal array',
    '2026-03-02',
    'The Skerry Sound tidal array has 24 turbines with a combined capacity of 48 megawatts. The array produced 142 gigawatt-hours of power in 2025, enough for about 38,000 homes. Halvard Marine has operated the array since it opened in May 2023.',
    '## Cost',
    'Building the Skerry Sound array cost 310 million euros, of which the seabed cables took 44 million. The Northern Isles Fund lent 120 million euros over 18 years.',
  ),
  page(
    'https://energy.example/output-2025',
    'Tidal power output in 2025',
    '2026-02-10',
    'Tidal power output at Skerry Sound rose by 12 percent in 2025 after the blades were replaced. The turbines were available for 94 percent of the year. Spring tides in March gave the highest monthly output, at 14.6 gigawatt-hours.',
    '| Year | Output | Availability |\n|---|---|---|\n| 2023 | 71 GWh | 81% |\n| 2024 | 127 GWh | 88% |\n| 2025 | 142 GWh | 94% |',
  ),
  page(
    'https://wiki.example/Halvard_Marine',
    'Halvard Marine',
    undefined,
    'Halvard Marine is a turbine maker that was founded in Torsvik in 2009 by Ingrid Aune. The company employs 420 people and builds the Petrel turbine for tidal arrays. Halvard Marine reported revenue of 96 million euros in 2025.',
  ),
  page(
    'https://wiki.example/Petrel_turbine',
    'Petrel turbine',
    undefined,
    'The Petrel turbine is a seabed tidal turbine that is rated at 2 megawatts. Its three composite blades sweep a rotor that is 21 metres across. The Petrel starts to produce power when the current reaches 0.9 metres per second. Each turbine stands on a steel foundation that weighs 340 tonnes.',
  ),
  page(
    'https://wiki.example/Skerry_Sound',
    'Skerry Sound',
    undefined,
    'Skerry Sound is a strait 3 kilometres wide between the islands of Orra and Vesk. The tidal current in the sound reaches 4.2 metres per second at spring tides. About 900 harbour seals breed on the rocks at its northern end.',
  ),
  page(
    'https://news.example/skerry-cost-overrun',
    'Auditors question the cost of Skerry Sound',
    '2025-11-18',
    'The Skerry Sound array was first budgeted at 240 million euros, according to the Isles Audit Office. Storm damage to the cable ship delayed the work by 11 months. The auditors did not accept the claim that the overrun could not have been foreseen. Power from the array is sold at a fixed price of 178 euros per megawatt-hour.',
  ),
  page(
    'https://news.example/blade-cracks',
    'Cracked blades halt six tidal turbines',
    '2024-06-04',
    'Six turbines at Skerry Sound were stopped in April 2024 when divers found cracks in their blades. Halvard Marine traced the cracks to a fault in the resin from one supplier. Replacing the blades cost 9 million euros and took five months.',
  ),
  page(
    'https://news.example/fishing-dispute',
    'Fishing crews seek payment for closed grounds',
    '2025-08-21',
    'The tidal array closed 6 square kilometres of fishing grounds in Skerry Sound. The Orra Fishing Association says that its lobster catch fell by 15 percent after the closure. Halvard Marine pays the crews 400,000 euros a year in compensation.',
  ),
  page(
    'https://journal.example/seal-tracking',
    'Seal behaviour near tidal turbines',
    '2025-05-30',
    'Researchers at Torsvik University tracked 54 harbour seals near the Skerry Sound turbines for two years. The study recorded no collision between a seal and a turbine blade. Seals passed through the array 27 percent less often while the turbines were turning. The authors caution that the sample included no pups.',
  ),
  page(
    'https://journal.example/tidal-costs',
    'The cost of tidal power compared with wind',
    '2026-01-15',
    'Tidal power cost an average of 190 euros per megawatt-hour across seven arrays in 2025. Offshore wind power cost 70 euros per megawatt-hour in the same waters. Maintenance makes up 31 percent of the lifetime cost of a tidal array. The authors expect tidal costs to halve once 1 gigawatt has been built.',
  ),
  page(
    'https://grid.example/orra-link',
    'The Orra grid link and battery',
    '2025-09-09',
    'A 33-kilovolt cable carries power from the Skerry Sound array to the substation on Orra. A battery of 20 megawatt-hours covers the slack water between tides. Diesel use on the islands fell by 68 percent between 2022 and 2025.',
  ),
  page(
    'https://blog.example/tidal-sceptic',
    'The limits of tidal power',
    '2021-04-12',
    'Critics argue that only about 20 straits in the region have a current fast enough for tidal turbines. The earlier Vesk Narrows prototype was abandoned in 2017 after salt water ruined its gearbox. Lifting one turbine for repair needs a ship that costs 60,000 euros a day.',
  ),
  page(
    'https://energy.example/phase-two',
    'Second phase of Skerry Sound approved',
    '2026-07-01',
    'The Isles Council approved a second phase of 30 turbines at Skerry Sound in June 2026. The second phase is expected to cost 280 million euros and to add 75 megawatts. Construction is planned to start in 2028 if the grid link is enlarged.',
  ),
  page(
    'https://garden.example/rhubarb',
    'Forcing rhubarb in winter',
    '2024-01-08',
    'Forced rhubarb is ready to pull about eight weeks after the crown is covered. A crown needs two full seasons of rest before it is forced again.',
  ),
];

export const wordsOf = (text: string): string[] =>
  (text.toLowerCase().match(/[\p{L}\p{N}]{4,}/gu) ?? []).map((word) => word.replace(/(?<=.{4})s$/, ''));

export function countsOf(words: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

export interface WebQuery {
  text: string;
  limit?: number;
  allow?: string[];
  deny?: string[];
}

/** Pages can be changed at any time, such as between two runs. */
export class Web {
  readonly #entries = new Map<string, { page: WebPage; counts: Map<string, number> }>();

  constructor(pages: WebPage[]) {
    for (const each of pages) this.set(each);
  }

  get pages(): WebPage[] {
    return [...this.#entries.values()].map((entry) => entry.page);
  }

  get(url: string): WebPage | undefined {
    return this.#entries.get(url.replace(/#.*/, ''))?.page;
  }

  set(page: WebPage): void {
    this.#entries.set(page.url, { page, counts: countsOf(wordsOf(`${page.title} ${page.markdown}`)) });
  }

  delete(url: string): void {
    this.#entries.delete(url);
  }

  /** The pages that hold any of the words, rare words counting most. */
  search({ text, limit = 10, allow = [], deny = [] }: WebQuery): WebPage[] {
    const isOn = (hosts: string[], { url }: WebPage) =>
      hosts.some((host) => `.${new URL(url).hostname}`.endsWith(`.${host}`));
    const entries = [...this.#entries.values()];
    const scores = new Map<WebPage, number>();
    for (const word of new Set(wordsOf(text))) {
      const holders = entries.filter(({ counts }) => counts.has(word));
      const rarity = Math.log(1 + entries.length / holders.length);
      for (const { page, counts } of holders) {
        scores.set(page, (scores.get(page) ?? 0) + rarity * (1 + Math.log(counts.get(word)!) / 2));
      }
    }
    return [...scores]
      .sort((a, b) => b[1] - a[1])
      .map(([found]) => found)
      .filter((found) => (allow.length === 0 || isOn(allow, found)) && !isOn(deny, found))
      .slice(0, limit);
  }
}

export const snippetOf = ({ markdown }: WebPage): string => markdown.replace(/^#.*\s*/, '').slice(0, 160);
