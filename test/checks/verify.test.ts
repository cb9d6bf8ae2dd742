import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import type { AuditRequest } from '../../src/domain/audit.ts';
import { ResearchError } from '../../src/domain/errors.ts';
import type { LanguageModel } from '../../src/domain/providers.ts';
import { pageAddress } from '../../src/operations/cited-pages.ts';
import { keptAnswers } from '../../src/operations/kept-answers.ts';
import { auditReport } from '../../src/operations/verify.ts';
import { ENGLISH_LABELS } from '../../src/report/labels.ts';
import { page } from '../knowledge/support.ts';
import { silentLog } from '../support/database.ts';

const [DAM, PORT] = ['https://dam.example/facts', 'https://port.example/'];
const FACT = 'The Lindau dam generates 450 MW of electricity.';
const OTHER = 'In 2023, the port of Verdon handled 3 million containers.';
const WEB: Record<string, string> = {
  [DAM]: `# Lindau dam\n\n${FACT} Work on it began in 1962. Norvik acquired the operator.`,
  [PORT]: OTHER,
};

async function audit(
  markdown: string,
  more: Partial<AuditRequest> & { judge?: LanguageModel; rulings?: any; web?: typeof WEB } = {},
) {
  const { judge = null, web = WEB, rulings, ...request } = more;
  const fetched: string[] = [];
  async function read(url: string) {
    fetched.push(url);
    if (!web[url]) throw new ResearchError('failed', 'page-gone', `${url} answered 404.`);
    return page(url, web[url]);
  }
  const knowledge = { findPage: async () => undefined, savePages: async () => [] };
  const result = await auditReport(
    { markdown, ...request },
    { model: judge, rulings, reader: { read }, knowledge, log: silentLog },
  );
  return { ...result, fetched, verdicts: result.claims.map(({ verdict }) => verdict) };
}

test("a paragraph's sole citation at its end covers it, and other uncited sentences are counted", async () => {
  const { claims, warnings } = await audit(
    `The dam was banned. ${FACT} [Source](${DAM})\n\n${FACT} [Source](${DAM}) It leaks.`,
  );
  expect(claims.map(({ verdict }) => verdict)).toEqual(['not-found', 'supported', 'supported']);
  expect(warnings).toEqual([
    { code: 'not-judged', message: expect.stringContaining('No model judged 1 claim,') },
    { code: 'not-cited', message: expect.stringContaining('1, such as “It leaks.”') },
  ]);
});

test('in our own reports, a sentence without a footnote is not given one', async () => {
  const { verdicts } = await audit(`Visit in spring. ${FACT}[^1]\n\n[^1]: “${FACT}” — [Dam](${DAM}), Lindau dam`);
  expect(verdicts).toEqual(['supported']);
});

test.each([
  ['English', "A sentence without a footnote is the writer's own reasoning.", 'Confidence: low.'],
  ['German', 'Sätze ohne Fußnote sind eigene Überlegungen des Verfassers.', 'Verlässlichkeit: gering.'],
])('the notes that code puts into a report in %s are not counted as uncited', async (_language, legend, confidence) => {
  const notes = `> ${ENGLISH_LABELS.unjudged}\n\n*${legend}*\n\n*${confidence} ${ENGLISH_LABELS.confidenceMeans}*`;
  const { warnings } = await audit(
    `${notes}\n\n${FACT}[^1] Confidence in it is low.\n\n[^1]: “${FACT}” — [Dam](${DAM})`,
  );
  expect(warnings).toEqual([
    { code: 'not-cited', message: expect.stringContaining('1, such as “Confidence in it is low.”') },
  ]);
});

const LIST = `\n\n1. Dam. ${DAM}\n2. Port. ${PORT}`;
const WORKS = `\n\nLee, A., & Wu, B. (2020). *Dams*. ${DAM}\n\nLee, A. (2019). Weirs.\n\nPort Authority. (2024a). Figures. ${PORT}`;
const [dam, port] = [FACT.slice(0, -1), OTHER.slice(0, -1)];

test.each([
  ['links after the sentence', `${FACT} [Source](${DAM}) ${OTHER} [Source](${PORT})`],
  ['links in brackets', `${FACT.slice(0, -1)} ([dam.example](${DAM})). ${OTHER.slice(0, -1)} (${PORT}).`],
  [
    'links on its words',
    `The [Lindau dam](${DAM}) generates 450 MW of electricity. ${OTHER.replace('Verdon', `[Verdon](${PORT})`)}`,
  ],
  ['footnotes', `${FACT}[^a] ${OTHER}[^2]\n\n[^a]: [Dam](${DAM}#:~:text=Lindau)\n[^2]: Port, ${PORT}`],
  ['reference links', `${FACT} [source][dam]\n\n${OTHER} [2]\n\n[dam]: ${DAM}\n[2]: ${PORT}`],
  ['numbers and a list', `${FACT}[1] ${OTHER}[2]\n\n## References\n\n1. Dam. ${DAM}\n2. [Port](${PORT})`],
  ['numbers and pasted lines', `- ${FACT} [1]\r\n- ${OTHER} [2]\r\n\r\n[1] ${DAM}\r\n[2] ${PORT}`],
  ['raised numbers', `${FACT}¹ ${OTHER}<sup>2</sup>\n\nSources\n\n1. ${DAM}\n2. ${PORT}`],
  ['numbers fallen onto the line', `${FACT}1 ${OTHER}2\n\n#### Works cited\n\n1. ${DAM}\n2. ${PORT}`],
  ['wide brackets', `${FACT}【1†L4】 ${OTHER}【2】\n\n参考文献\n\n1. ${DAM}\n2. ${PORT}`],
  ['named numbers', `[cite_start]${dam} [cite: 1]. ${port} [Source 2].\n\n**Sources:**${LIST}`],
  ['numbers with pages, and a list with no title', `${dam} [1, p. 4]. ${port} [web:2].${LIST}`],
  ['authors and years', `${dam} (Lee & Wu, 2020, p. 4). ${port} (see Port Authority 2024a).\n\n## References${WORKS}`],
  [
    'authors and years, and references with no title',
    `${dam} (Lee et al., 2020). ${port} [Port Authority, 2024a].${WORKS.replace(' Weirs.', ' Weirs. doi:10.1000/w1')}`,
  ],
  [
    'links, and a closing list of them',
    `${FACT} [a](${DAM})\n\n${OTHER} [Port +2](${PORT})\n\n- [Dam facts](${DAM})\n- The port: ${PORT}`,
  ],
  [
    "ChatGPT's export",
    `${dam}[\\[1\\]](${DAM}#:~:text=Lindau). ${port}[\\[2\\]](${PORT}).\n\n---\n\n[\\[1\\]](${DAM}) Dam facts\n\n<${DAM}>\n\n[\\[2\\]](${PORT}) The port\n\n<${PORT}>`,
  ],
  [
    "Perplexity's export",
    `${FACT}[^1_1] ${OTHER}[^1_2]\n<span style="display:none">[^1_3]</span>\n\n<div align="center">⁂</div>\n\n[^1_1]: ${DAM}\n\n[^1_2]: ${PORT}\n\n[^1_3]: https://unused.example/`,
  ],
  ["a word processor's raised numbers", `${FACT}^1 ${OTHER}^2\n\n#### Works cited${LIST}`],
])('reads a report that cites with %s', async (_, markdown) => {
  expect((await audit(markdown)).claims).toMatchObject([
    { text: FACT, url: DAM, verdict: 'supported', quote: expect.stringContaining(FACT) },
    { text: OTHER, url: PORT, verdict: 'supported', quote: OTHER },
  ]);
});

test('reads an author who is named in the sentence, and leaves a plain year alone', async () => {
  const { claims } = await audit(
    `Lee and Wu (2020) found that it leaks.\n\nIt opened late (March 2020).\n\n## References${WORKS}`,
  );
  expect(claims).toMatchObject([{ text: 'Lee and Wu found that it leaks.', url: DAM }]);
});

test('says first when its markers lead nowhere, and names the styles that can be read', async () => {
  const { verdicts, warnings } = await audit(`It leaks. Yes.\n\n${FACT} citeturn0search3\n\n${dam} [cite: 4].`);
  expect(verdicts).toEqual(['unreachable', 'unreachable']);
  expect(warnings[0]).toEqual({ code: 'no-citations', message: expect.stringContaining('(Author, 2021)') });
});

const cited = (claim: string, url = DAM) => `${claim} [source](${url})\n\n`;

test.each([
  ['Electricity generated by the Lindau dam comes to 450 megawatts.', 'likely'],
  ['Work on the Lindau dam, which generates 450 MW, began in 1962.', 'likely'],
  ['The Lindau dam generates 540 MW of electricity.', 'contradicted'],
  ['The Lindau dam does not generate electricity.', 'contradicted'],
  ['Norvik sued the operator.', 'not-found'],
  ['The Lindau dam flooded a village.', 'not-found'],
  [OTHER, 'not-found'],
  ['Đập Lindau tạo ra 450 MW điện.', 'not-found'],
])('without a model, "%s" is %s', async (claim, verdict) => {
  expect((await audit(cited(claim))).verdicts).toEqual([verdict]);
});

test('checks the rows of a table, and takes a model for a sentence that draws on two sources', async () => {
  const table = `| Dam | Electricity | Source |\n|-|-|-|\n| Lindau | 450 MW | [1] |\n| Lindau | 45 MW | [1] |`;
  const both = 'The Lindau dam generates 450 MW, and Verdon handled 3 million containers.[1][2]';
  const { verdicts } = await audit(`${table}\n\n${both}\n\n## Sources\n\n1. ${DAM}\n2. ${PORT}`);
  expect(verdicts).toEqual(['likely', expect.stringMatching(/contradicted|not-found/), 'not-found', 'not-found']);
});

test.each([
  ['a table', '| Country | Units sold |\n|-|-|\n| France | 546,000 |\n| Italy | 348,000 |'],
  ['paragraphs', 'France sold 546,000 units.\n\nDemand was weak.\n\nItaly sold 348,000 units.'],
])("in %s, a subject does not get its neighbour's figure", async (_, text) => {
  const claims = [
    'Italy sold 348,000 units.',
    'France sold 546,000 units, and Italy 348,000.',
    'Italy sold 546,000 units.',
    'France sold 348,000 units, and Italy 546,000.',
  ];
  const { verdicts } = await audit(claims.map((claim) => cited(claim)).join(''), { web: { [DAM]: text } });
  expect(verdicts.map((verdict) => /likely|supported/.test(verdict))).toEqual([true, false, false, false]);
});

test('prefers the very sentence to a shorter one with the same terms', async () => {
  const web = { [DAM]: `The Lindau dam generates 450 MW electricity. ${FACT}` };
  expect((await audit(cited(FACT), { web })).claims).toMatchObject([{ verdict: 'supported' }]);
});

test('finds a fact near the end of a page of 2 MB', async () => {
  const web = { [DAM]: `${'The river runs past farms and woods on its way to the sea.\n\n'.repeat(34_000)}${FACT}` };
  expect((await audit(cited(FACT), { web })).verdicts).toEqual(['supported']);
});

test('a dead link, or a marker that leads nowhere, costs only its own claim', async () => {
  const { claims } = await audit(`${cited(FACT, 'https://gone.example/')}${FACT}[^9]\n\n${cited(FACT)}`);
  expect(claims).toMatchObject([
    { verdict: 'unreachable', reason: expect.stringContaining('404'), quote: null },
    { verdict: 'unreachable', reason: expect.stringContaining('no link or file for [^9]') },
    { verdict: 'supported' },
  ]);
});

test('says so when nothing is cited, and refuses an empty report', async () => {
  expect(await audit(`${FACT} Take items[1] from \`list[2]\`.`)).toMatchObject({
    claims: [],
    warnings: [{ code: 'no-citations' }],
  });
  await expect(audit(' \n')).rejects.toMatchObject({ kind: 'usage' });
});

test('fetches each page once for 200 citations, and reports progress', async () => {
  const fact = (at: number) => `Pier ${at} is ${100 + at} metres long.`;
  const url = (at: number) => `https://pier.example/${at % 20}`;
  const numbers = Array.from({ length: 200 }, (_, at) => at);
  const web = Object.fromEntries(
    numbers.map((at) => [
      url(at),
      numbers
        .filter((n) => url(n) === url(at))
        .map(fact)
        .join(' '),
    ]),
  );
  const progress: number[][] = [];
  const markdown = numbers
    .map((at) => cited(fact(at), `${url(at)}${at < 20 ? '' : '?utm_source=chat'}#part-${at}`))
    .join('');
  const { verdicts, fetched } = await audit(markdown, { web, onProgress: (...step) => progress.push(step) });
  expect(verdicts).toEqual(numbers.map(() => 'supported'));
  expect(fetched.toSorted()).toEqual(Object.keys(web).sort());
  expect(progress).toEqual(numbers.slice(0, 21).map((done) => [done, 20]));
});

describe('cited files', () => {
  const root = mkdtempSync(join(tmpdir(), 'deep-research-verify-'));
  const folder = join(root, 'report');
  mkdirSync(join(folder, 'notes'), { recursive: true });
  for (const name of ['report/notes/the dam.txt', 'report-secret.txt']) writeFileSync(join(root, name), FACT);
  writeFileSync(join(folder, 'broken.pdf'), '%PDF-1.7 and no more');
  symlinkSync(join(root, 'report-secret.txt'), join(folder, 'link.txt'));
  afterAll(() => rmSync(root, { recursive: true }));

  test.each([
    ['missing.txt', 'no such file'],
    ['notes', 'not a file'],
    ['broken.pdf', 'PDF'],
    ['../report-secret.txt', "under the report's folder"],
    ['../absent.txt', "under the report's folder"],
    [join(root, 'report-secret.txt'), "under the report's folder"],
    ['link.txt', "under the report's folder"],
    ['ftp://files.example/a.txt', 'Only web pages and files'],
  ])('%s is unreachable, and the rest is still checked', async (path, reason) => {
    const { claims } = await audit(cited(FACT, path) + cited(FACT, 'notes/the%20dam.txt'), { folder });
    expect(claims).toMatchObject([
      { verdict: 'unreachable', quote: null, reason: expect.stringContaining(reason) },
      { verdict: 'supported' },
    ]);
  });

  test('none is opened when the report has no folder', async () => {
    expect((await audit(cited(FACT, `file://${folder}/notes/the%20dam.txt`))).verdicts).toEqual(['unreachable']);
  });
});

describe('with a model', () => {
  function judgeThatSays(ruling: (line: string) => string) {
    const prompts: string[] = [];
    const judge: LanguageModel = {
      names: { main: 'judge', fast: 'judge' },
      contextTokens: 100_000,
      price: () => null,
      async generate({ prompt }) {
        prompts.push(prompt);
        const text = JSON.stringify(
          Object.fromEntries([...prompt.matchAll(/^(s\d+).*/gm)].map(([line, id]) => [id, ruling(line)])),
        );
        return { text, thinking: null, finishReason: 'stop', complete: true };
      },
    };
    return { judge, prompts };
  }
  const CLOSE = 'Electricity generated by the Lindau dam comes to 450 megawatts.';
  const markdown = [
    FACT,
    CLOSE,
    'The dam is a hydropower station that supplies current.',
    'Đập Lindau tạo ra 450 MW điện.',
    'The Lindau dam generates 540 MW of electricity.',
  ]
    .map((claim) => cited(claim))
    .join('');

  test.each([
    ['supported', 'supported'],
    ['not-stated', 'not-found'],
    ['contradicted', 'contradicted'],
  ])(
    'a ruling of %s settles paraphrases, in one call, but not a quotation, and never passes a figure that is not there',
    async (ruling, verdict) => {
      const { judge, prompts } = judgeThatSays(() => ruling);
      const { verdicts, warnings } = await audit(markdown, { judge });
      expect(verdicts).toEqual(['supported', verdict, verdict, verdict, verdict.replace('supported', 'not-found')]);
      expect([prompts.length, warnings]).toEqual([1, []]);
    },
  );

  test('it may overrule a hint, and sees what the reader is shown', async () => {
    const { judge, prompts } = judgeThatSays(() => 'supported');
    const { claims } = await audit(cited('The Lindau dam does not generate electricity.'), { judge });
    expect(claims).toMatchObject([{ verdict: 'supported', quote: expect.stringContaining('began in 1962') }]);
    expect(prompts[0]).toMatch(/began in 1962.*hint: It says "not"/s);
  });

  test('sources that bear out a sentence together get credit, and one that adds nothing gets none', async () => {
    const { judge } = judgeThatSays((line) => (line.includes('E2, ') ? 'supported' : 'not-stated'));
    const web = { ...WEB, 'https://idle.example/': 'A dam holds water.' };
    const both = `The Lindau dam generates 450 MW, and Verdon handled 3 million containers.[1][2][3]${LIST}\n3. https://idle.example/`;
    expect((await audit(both, { judge, web })).verdicts).toEqual(['supported', 'supported', 'not-found']);
  });

  test('a ruling is paid for once', async ({ onTestFinished }) => {
    const folder = mkdtempSync(join(tmpdir(), 'rulings-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const { judge, prompts } = judgeThatSays(() => 'supported');
    await audit(cited(CLOSE), { judge, rulings: keptAnswers(folder) });
    const { verdicts } = await audit(markdown, { judge, rulings: keptAnswers(folder) });
    expect(verdicts).toEqual(['supported', 'supported', 'supported', 'supported', 'not-found']);
    expect(prompts.map((prompt) => prompt.includes(CLOSE))).toEqual([true, false]);
  });

  test('a model that fails leaves the verdicts of code, and a warning', async () => {
    const { judge } = judgeThatSays(() => {
      throw new ResearchError('budget', 'budget-reached', 'The budget is spent.');
    });
    expect(await audit(cited(CLOSE), { judge })).toMatchObject({
      verdicts: ['likely'],
      warnings: [{ code: 'not-judged' }],
    });
  });
});

test("a Windows path's drive is not taken for a scheme", () => {
  expect(pageAddress('C:\\docs\\a.md', undefined)).toBe('file:///C:/docs/a.md');
});
