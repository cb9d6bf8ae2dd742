// How well code alone tells supported claims from unsupported ones.
// Usage: npm run bench:support -- FOLDER, where FOLDER/support/pairs.jsonl holds the labelled pairs.
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { pino } from 'pino';
import { z } from 'zod';
import { screen } from '../src/checks/statements.ts';
import { auditReport } from '../src/operations/verify.ts';
import { literal } from '../src/report/inline.ts';

const pairSchema = z.object({
  claim: z.string().transform((claim) => claim.replace(/\s*\[\d+\]/g, '')),
  evidence: z.string(),
  label: z.enum(['supported', 'unsupported']),
  source: z.string(),
  group: z.string(),
});
type Pair = z.infer<typeof pairSchema>;

const [data] = process.argv.slice(2);
if (!data) throw new Error('Name the data folder: npm run bench:support -- FOLDER');
const lines = readFileSync(join(data, 'support/pairs.jsonl'), 'utf8').trim().split('\n');
const pairs = lines.map((line) => pairSchema.parse(JSON.parse(line)));

/** Pairs that share a claim or a passage stay in one half. */
const isTuning = ({ group }: Pair): boolean => createHash('sha256').update(group).digest().readUInt8() % 2 === 0;

/** Each pair's verdicts, from one report that cites a file a pair. */
async function audit(): Promise<string[][]> {
  const folder = mkdtempSync(join(tmpdir(), 'support-'));
  for (const [at, { evidence }] of pairs.entries()) writeFileSync(join(folder, `${at}.txt`), evidence);
  const markdown = pairs.map(({ claim }, at) => `${literal(claim)} [source](${at}.txt)`).join('\n\n');
  const offline = (): never => {
    throw new Error('The benchmark reads only files.');
  };
  const { claims } = await auditReport(
    { markdown, folder },
    {
      model: null,
      reader: { read: offline },
      knowledge: { findPage: offline, savePages: offline },
      log: pino({ enabled: false }),
    },
  ).finally(() => rmSync(folder, { recursive: true }));
  return pairs.map((_, at) => claims.filter(({ url }) => basename(url) === `${at}.txt`).map(({ verdict }) => verdict));
}

function report(title: string, accepted: boolean[]): void {
  const rate = (chosen: (pair: Pair) => boolean, label: Pair['label']): number => {
    const right = pairs.flatMap((pair, at) =>
      chosen(pair) && pair.label === label ? accepted[at] === (label === 'supported') : [],
    );
    return (100 * right.filter(Boolean).length) / right.length;
  };
  const balanced = (chosen: (pair: Pair) => boolean): number =>
    (rate(chosen, 'supported') + rate(chosen, 'unsupported')) / 2;
  const rows = [...new Set(pairs.map(({ source }) => source))]
    .sort()
    .concat('all')
    .map((set) => {
      const inSet = ({ source }: Pair): boolean => set === 'all' || source === set;
      const figures = {
        balanced: balanced(inSet),
        'tuning half': balanced((pair) => inSet(pair) && isTuning(pair)),
        'other half': balanced((pair) => inSet(pair) && !isTuning(pair)),
        'true kept': rate(inSet, 'supported'),
        'false caught': rate(inSet, 'unsupported'),
      };
      const rounded = Object.entries(figures).map(([name, value]) => [name, Number(value.toFixed(1))]);
      return [set, { pairs: pairs.filter(inSet).length, ...Object.fromEntries(rounded) }];
    });
  console.log(title);
  console.table(Object.fromEntries(rows));
}

const verdicts = await audit();
report(
  'verify, with no model',
  verdicts.map((list) => list.length > 0 && list.every((verdict) => verdict === 'supported' || verdict === 'likely')),
);
for (const verdict of ['supported', 'likely', 'contradicted', 'not-found']) {
  const given = pairs.filter((_, at) => verdicts[at]?.includes(verdict));
  console.log(
    `${verdict}: ${given.length} pairs, of which ${given.filter(({ label }) => label === 'supported').length} are labelled supported`,
  );
}
report(
  "Code's vetoes, before the judge",
  pairs.map(({ claim, evidence }) => screen({ text: claim, cited: [{ quote: evidence, context: '' }] }, '').passed),
);
