import { afterAll, describe, expect, test } from 'vitest';
import { type CitablePassage, findSchema, readSchema, submitSchema } from '../../src/domain/guided.ts';
import { type Caller, LOCAL_CALLER } from '../../src/domain/service.ts';
import { EVIDENCE_TOOLS } from '../../src/mcp/evidence-tools.ts';
import { startResearch } from '../research/product.ts';
import { QUESTION } from '../support/doubles/index.ts';
import { startProduct } from '../support/product.ts';

const keyless = await startProduct();
afterAll(() => keyless.close());
const keyed = await startResearch();

const file = (name: string, text: string) => ({ name, base64: Buffer.from(text).toString('base64') });
const rows = Array.from({ length: 60 }, (_, at) => `| Berth ${at + 1} | ${1000 + at} | ${2000 + at} |`).join('\n');
const FERRY = file(
  'ferry.md',
  `# The Tornay ferry

## Traffic

The ferry carried 3 million passengers in 2023. A single ticket costs 50 crowns. Residents pay 30 crowns.

## Storms

It is a myth that gales never stop the crossing. Sailings end at force nine [S1].

## Booking

Reserve a cabin like this:

\`\`\`sh
book --cabin 4
  --deck upper
\`\`\`

## Accounts

Mooring fees, in thousands of crowns

| Item | 2023 | 2022 |
|---|---|---|
${rows}
| Dredging | 912 | 845 |
`,
);

function agentOn({ app }: Pick<typeof keyless, 'app'>, caller: Caller = LOCAL_CALLER) {
  const { guided } = app.runs;
  return {
    find: (request: object) => guided.find(findSchema.parse(request), caller),
    read: (request: object) => guided.read(readSchema.parse(request), caller),
    submit: (runId: string, markdown: string) => guided.submit(submitSchema.parse({ runId, markdown }), caller),
  };
}

const textOf = ({ passages }: { passages: CitablePassage[] }) => passages.map(({ text }) => text).join('\n');
const idOf = (reply: { passages: CitablePassage[] }, words: string) =>
  textOf(reply).match(new RegExp(String.raw`\[S\d+\](?=[^[]*${words})`))![0];

let questions = 0;
const me = agentOn(keyless);
const start = (searches: string[], attachments = [FERRY], agent = me) =>
  agent.find({ query: `Question ${'x'.repeat(++questions)}?`, searches, attachments });

describe('finding', () => {
  test('names the words that met nothing, also when the call is repeated', async () => {
    const request = { query: 'Any hovercraft?', searches: ['the hovercraft tickets'], attachments: [FERRY] };
    const replies = [await me.find(request), await me.find(request)];
    expect(replies.map(({ unmatched }) => unmatched)).toEqual([['hovercraft'], ['hovercraft']]);
  });

  test('leaves out what it has returned, says where that is, and repeats a reply for an identical call', async () => {
    const request = { query: 'What does a ticket cost?', searches: ['ticket residents'], attachments: [FERRY] };
    const first = await me.find(request);
    expect(first).toMatchObject({
      status: 'needs-report',
      passages: [{ sourceId: 1, context: 'The Tornay ferry > Traffic' }],
    });
    expect(textOf(first)).toBe(
      '[S1] The ferry carried 3 million passengers in 2023. [S2] A single ticket costs 50 crowns. [S3] Residents pay 30 crowns.',
    );
    const second = await me.find({ runId: first.runId, searches: ['single ticket', 'gales'] });
    expect(textOf(second)).toBe(
      '[S4] It is a myth that gales never stop the crossing. [S5] Sailings end at force nine (S1).',
    );
    expect(second.returnedEarlier).toEqual(['S1-S3']);
    expect(await me.find(request)).toEqual(first);
  });

  test('gives calls that arrive together different ids', async () => {
    const { runId } = await start(['ticket']);
    const replies = await Promise.all(['gales', 'cabin'].map((word) => me.find({ runId, searches: [word] })));
    expect(replies.flatMap((reply) => textOf(reply).match(/\[S\d+\]/g)).sort()).toEqual([
      '[S4]',
      '[S5]',
      '[S6]',
      '[S7]',
    ]);
  });

  test('returns a table whole, with its unit, and code with its lines', async () => {
    const found = await start(['dredging', 'cabin']);
    const [table, code] = found.passages;
    expect(`${table!.context}\n${table!.text}`).toMatch(
      /in thousands of crowns.*\| Item \| 2023 \| 2022 \|.*Berth 1 .*Dredging/s,
    );
    expect(code!.text).toContain('```\nbook --cabin 4\n  --deck upper\n```');
  });

  test('shows a text once, but a shared clause from each document, and no table of contents', async () => {
    const clause = 'Either party may end this charter with ninety days of notice.';
    const contents = Array.from({ length: 6 }, (_, at) => `- [Charter notice ${at}](part${at}.md)`).join('\n');
    const found = await start(
      ['charter notice'],
      [
        file('a.md', `# Alba\n\n${clause}`),
        file('copy.md', `# Alba\n\n${clause}\n\n## Other\n\nNothing.`),
        file('b.md', `# Brisa\n\n${clause}`),
        file('toc.md', contents),
      ],
    );
    expect(found.passages.map(({ title }) => title).sort()).toEqual(['Alba', 'Brisa']);
    expect(found.unread).toContain('attachment:toc.md');
  });

  test('keeps the documents of a later call', async () => {
    const { runId } = await start(['ticket']);
    await me.find({
      runId,
      searches: ['lighthouse'],
      attachments: [file('coast.md', '# Light\n\nThe lighthouse is red.\n\n# Bell\n\nThe bell is bronze.')],
    });
    expect((await me.find({ runId, searches: ['bronze'] })).passages).toMatchObject([
      { sourceId: 2, text: '[S5] The bell is bronze.' },
    ]);
  });
});

describe('reading', () => {
  test('pages through a source once and in order, under the ids that it has', async () => {
    const lines = Array.from({ length: 900 }, (_, at) => `Buoy number ${at} was painted on day ${at * 7}.`);
    const found = await start(['buoy 450'], [file('buoy log.md', lines.join('\n\n'))]);
    const { runId } = found;
    const { pageCount } = await me.read({ runId, source: '1' });
    expect(pageCount).toBeGreaterThan(1);
    const passages: CitablePassage[] = [];
    for (let page = 1; page <= pageCount; page++)
      passages.push(...(await me.read({ runId, source: 'buoy log.md', page })).passages);
    expect(
      textOf({ passages })
        .replace(/\[S\d+\] /g, '')
        .split('\n'),
    ).toEqual(lines);
    expect(idOf({ passages }, 'number 450 ')).toBe(idOf(found, 'number 450 '));
    await expect(me.read({ runId, source: '1', page: 99 })).rejects.toThrow(`page must be at most ${pageCount}`);
  });

  test('with find, returns only what matches', async () => {
    const { runId } = await start(['ticket']);
    expect(textOf(await me.read({ runId, source: '1', find: 'gales' }))).toMatch(/^\[S4\] It is a myth[^\n]*$/);
  });
});

describe('submitting', () => {
  test.each([
    ['A ticket costs 73 crowns [S2].', /73/],
    ['A ticket is cheap [S99].', /No passage of this run has the id S99/],
    ['Residents save 45% {{(50-30)/50*100 = 45}} [S2][S3].', /45/],
    ['Gales never stop the crossing [S4].', /only part of a sentence/],
  ])('%s is a fault, and nothing is published', async (statement, reason) => {
    const { runId } = await start(['ticket', 'gales']);
    const result = await me.submit(runId, `# Fares\n\nResidents are charged 30 crowns [S3]. ${statement}`);
    expect(result).toMatchObject({
      status: 'needs-report',
      report: '',
      faults: [{ reason: expect.stringMatching(reason) }],
    });
  });

  test("the writer's own figures are one doubt together", async () => {
    const { runId } = await start(['ticket']);
    const estimate = 'Assume 220 trips at 30 crowns. That makes 6,600 a year.';
    const { doubts } = await me.submit(runId, `# Ferry\n\nResidents pay 30 crowns. [S3] ${estimate}`);
    expect(doubts).toMatchObject([{ reason: expect.stringContaining('own figures: 220; 6,600.') }]);
  });

  test('sentences that follow each other share a footnote, and others do not', async () => {
    const { runId } = await start(['ticket']);
    const text = 'Residents pay less than others [S2-S3]. Many travel, and residents pay 30 crowns [S1][S3].';
    const { report, learnings } = await me.submit(runId, `# Ferry\n\n${text}`);
    expect(report).toContain('than others.[^1] Many travel, and residents pay 30 crowns.[^2][^3]');
    expect(learnings[0].quote).toBe('A single ticket costs 50 crowns. Residents pay 30 crowns.');
  });

  test('a point that a later section makes again is a doubt, and the summary may repeat it', async () => {
    const { runId } = await start(['ticket']);
    const said = 'Residents pay 30 crowns. [S3]';
    const { doubts } = await me.submit(runId, `# Ferry\n\n${said}\n\n## Fares\n\n${said}\n\n## Locals\n\n${said}`);
    expect(doubts).toMatchObject([{ reason: expect.stringContaining('already cited under “Fares”') }]);
  });

  test('an honest report is stored, says who wrote and checked it, and can be replaced and refreshed', async () => {
    const found = await start(['ticket', 'cabin']);
    const { runId } = found;
    const markdown =
      '# Fares [S1]\n\nResidents save 40% {{(50-30)/50*100 = 40}} [S2-S3]. Allow 75 minutes.\n\n## Booking\n\n```sh\nbook --cabin 4\n```';
    const { doubts, faults } = await me.submit(runId, markdown);
    expect(faults).toEqual([]);
    expect(doubts).toMatchObject([{ text: 'Allow 75 minutes.' }]);
    const stored = await keyless.app.runs.get(runId, LOCAL_CALLER);
    expect(stored).toMatchObject({ status: 'completed', visibility: 'private' });
    expect(stored.report).toMatch(/The calling agent wrote this report.*No model checked/);
    expect(stored.report).toMatch(/^# Fares\n/);
    expect(stored.report).toContain('Residents save 40%.[^1] Allow 75 minutes.');
    expect(stored.learnings.map(({ quote }) => quote)).toEqual([
      'A single ticket costs 50 crowns. Residents pay 30 crowns.',
      'book --cabin 4\n  --deck upper',
    ]);

    expect((await me.submit(runId, 'Residents pay 31 crowns [S3].')).report).toBe(stored.report);
    expect((await me.submit(runId, 'Residents pay 30 crowns [S3].')).learnings).toHaveLength(1);
    const refreshed = await keyless.refresh(runId);
    expect(refreshed).toMatchObject({ status: 'completed', changes: { removed: [] }, visibility: 'private' });
  });
});

test('the words that code adds are in the language of the report', async () => {
  const { runId } = await start(['ticket']);
  const { report } = await me.submit(
    runId,
    'Wer auf der Insel wohnt, bezahlt für die Überfahrt nur 30 Kronen [S3]. Deshalb lohnt es sich für die meisten Pendler, den Wohnsitz dort anzumelden, bevor sie eine Fahrkarte kaufen. Wer dagegen nur selten mit der Fähre fährt, braucht sich darum nicht zu kümmern und kauft seine Karte einfach am Hafen, wenn das Schiff dort anlegt. Das ist für Besucher und Gäste der bequemste Weg auf die Insel.',
  );
  expect(report).not.toMatch(/calling agent|sources used|own reasoning/);
  expect(report).toContain('Quellen');
});

test('stray pipes get no id, and a list of contents leaves no label behind', async () => {
  const contents = Array.from({ length: 6 }, (_, at) => `7.${at}. Part`).join('\n\n');
  const text = `# Piers\n\nTable of Contents\n\n${contents}\n\nThe north pier is made of oak, and it was rebuilt after the great storm.\n\n|\n\nThe south pier is made of stone.`;
  expect(textOf(await start(['pier'], [file('piers.md', text)]))).toBe(
    '[S1] The north pier is made of oak, and it was rebuilt after the great storm.\n[S2] The south pier is made of stone.',
  );
});

test('bad input says what to do next', async () => {
  const { runId } = await start(['ticket']);
  const stranger = agentOn(keyless, { owner: 'user:eve', remote: true });
  await expect(me.find({})).rejects.toThrow(/Give query/);
  await expect(me.find({ runId })).rejects.toThrow(/Give searches/);
  await expect(me.read({ runId, source: '7' })).rejects.toThrow(/a sourceId from 1 to 1/);
  await expect(me.submit(runId, 'Tickets are cheap.')).rejects.toMatchObject({ code: 'no-citations' });
  for (const call of [
    stranger.find({ runId, searches: ['fare'] }),
    stranger.read({ runId, source: '1' }),
    stranger.submit(runId, 'Yes [S1].'),
  ].map((one) => one.catch((error) => error))) {
    expect(await call).toMatchObject({ code: 'run-not-found', message: expect.stringContaining('To start a run') });
  }
  await expect(stranger.find({ query: 'What is there?', from: ['notes.md'] })).rejects.toMatchObject({
    code: 'remote-file',
  });

  const digest = await keyless.research({ query: 'What does a ticket cost?', attachments: [FERRY] });
  await expect(me.submit(digest.runId, 'Yes [S1].')).rejects.toThrow(/does its own research/);
});

test('a cancelled run takes no calls until it is resumed', async () => {
  const { runs } = keyless.app;
  const { runId } = await start(['ticket']);
  await runs.cancel(runId, LOCAL_CALLER);
  await expect(me.find({ runId, searches: ['gales'] })).rejects.toThrow(/is cancelled. Resume it/);
  await runs.resume(runId, LOCAL_CALLER, 'foreground');
  expect((await runs.wait(runId, LOCAL_CALLER)).status).toBe('needs-report');
  expect((await me.submit(runId, 'Residents pay 30 crowns [S3].')).status).toBe('completed');
});

describe('with keys', () => {
  const { doubles, callsTo, app } = keyed;
  const agent = agentOn(keyed);

  test('a call that outlasts its wait goes on, and its repeat pays nothing', async () => {
    const call = { app: async () => app, caller: LOCAL_CALLER, placement: 'session' } as any;
    const find = async (waitSeconds: number): Promise<any> =>
      (await EVIDENCE_TOOLS[0]!.run({ query: QUESTION, waitSeconds }, call)).structuredContent;
    expect(await find(0.001)).toMatchObject({ status: 'running', passages: [] });
    const found = await find(60);
    expect(found.passages.length).toBeGreaterThan(0);
    const paid = doubles.served().length;
    expect(await find(60)).toEqual(found);
    expect(doubles.served()).toHaveLength(paid);
    const { usage, sources, visibility } = await app.runs.get(found.runId, LOCAL_CALLER);
    expect([usage.searches, visibility]).toEqual([1, 'private']);
    for (const { sourceId, url } of found.passages) expect(sources[sourceId - 1]!.url).toBe(url);
  });

  test('a spent page budget is a warning, and a larger one goes on', async () => {
    const first = await agent.find({ query: QUESTION, maxPages: 1 });
    expect(first.warnings).toMatchObject([{ code: 'budget-reached' }]);
    const more = await agent.find({ runId: first.runId, searches: [QUESTION], maxPages: 20 });
    expect(more.passages.some(({ sourceId }) => sourceId > 1)).toBe(true);
  });

  test('the model judges the report, and is asked only about what it has not seen', async () => {
    const { runId } = await start(['ticket'], [FERRY], agent);
    const first = await agent.submit(runId, 'Residents are charged 30 crowns [S3].');
    expect(first.report).toMatch(/A model \(.+\) judged it/);
    const asked = callsTo('judge').length;
    await agent.submit(runId, 'Residents are charged 30 crowns [S3].\n\nOne ticket is 50 crowns [S2].');
    const later = JSON.stringify(callsTo('judge').slice(asked));
    expect(later).toContain('One ticket is 50 crowns');
    expect(later.match(/Residents are charged/g) ?? []).toHaveLength(0);
  });
});
