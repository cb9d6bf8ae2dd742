import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LOCAL_CALLER } from '../../src/domain/service.ts';
import { RELATED_QUESTION, SMALL_WEB, stepOf } from '../support/doubles/index.ts';
import { startResearch } from './product.ts';
import { bodyOf, page } from './support.ts';

const { app, doubles, home, research, callsTo, setWeb } = await startResearch();
const inputsOf = (calls) => calls.map(({ input }) => input);

function folderWith(files: Record<string, string>): string {
  const folder = mkdtempSync(join(home, 'documents-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

describe('a second question', () => {
  test('that is the same costs nothing, unless maxAgeDays is 0', async () => {
    const first = await research({});
    doubles.reset();
    const again = await research({});
    expect([again.runId, again.report, doubles.served()]).toEqual([first.runId, first.report, []]);
    const anew = await research({ maxAgeDays: 0 });
    expect(anew.usage.pagesReused).toBe(0);
    expect(anew.learnings.filter(({ reused }) => reused)).toEqual([]);
    expect(anew.usage.pagesFetched).toBeGreaterThan(0);
  });

  test('that is related starts from stored findings, and fetches no stored page or search again', async () => {
    const queries = [{ query: 'tidal array turbines cost', goal: '' }];
    const planning = (leads) => (call) =>
      stepOf(call) === 'plan' ? { json: { subQuestions: [], searches: leads } } : undefined;
    doubles.script(planning(queries));
    await research({});
    const held = inputsOf(callsTo('scrape'));
    doubles.reset();
    doubles.script(planning([{ query: 'Cost: tidal array turbines', goal: '' }]));

    const { learnings, usage } = await research({ query: RELATED_QUESTION });
    const reused = learnings.filter((learning) => learning.reused);
    expect(reused.length).toBeGreaterThan(0);
    for (const { claim } of reused) expect(callsTo('plan')[0].input).toContain(claim);
    expect(usage.pagesReused).toBeGreaterThan(0);
    expect(inputsOf(callsTo('scrape')).filter((url) => held.includes(url))).toEqual([]);
    expect(inputsOf(callsTo('search'))).not.toContain('Cost: tidal array turbines');
  });

  test('obeys its own filters, over stored findings and a provider that ignores them', async () => {
    await research({});
    const everything = { success: true, data: { web: SMALL_WEB.map(({ url, title }) => ({ url, title })) } };
    doubles.script((call) => (call.service === 'search' ? { body: everything } : undefined));
    for (const search of [['firecrawl'], ['knowledge']]) {
      const { sources } = await research({ search, domains: ['-energy.example'], after: '2025-01-01' });
      expect(sources.length).toBeGreaterThan(0);
      for (const { url, publishedAt } of sources) {
        expect(url).not.toContain('energy.example');
        expect((publishedAt ?? '2025') >= '2025').toBe(true);
      }
    }
  });
});

describe('local documents', () => {
  const SECRET = 'The Skerry Sound tidal array will be sold to Marmalade Partners, at a cost of 5 euros.';

  test.each(['gemini', 'none'])('are cited, and reach no web query, embedding or later run (%s)', async (backend) => {
    const from = [folderWith({ 'memo.md': `# Memo\n\n${SECRET}\n` })];
    const mixed = await research({ from, search: ['firecrawl'], backend, depth: 3 });
    expect(mixed.learnings.map(({ quote }) => quote)).toContain(SECRET);
    expect(new Set(mixed.sources.map(({ url }) => url.split(':')[0]))).toEqual(new Set(['file', 'https']));
    const writesWebQueries = ({ input }) => input.includes('<search>') || input.includes('web search engine');
    const outward = doubles.calls.filter((call) => call.service !== 'model' || writesWebQueries(call));
    expect(inputsOf(outward).join()).not.toMatch(/marmalade/i);

    doubles.reset();
    const later = await research({ query: 'Who will the Skerry Sound tidal array be sold to?', backend });
    expect(JSON.stringify([later, inputsOf(doubles.calls)])).not.toMatch(/marmalade/i);
    const stored = await research({ query: 'Who will the array be sold to?', search: ['knowledge'], backend: 'none' });
    expect(stored.report).toContain('Marmalade');
  });

  test('and pages of an intranet are kept from the planner of web searches', async () => {
    setWeb([page('https://wiki.intranet.example/memo', SECRET)]);
    expect((await research({})).report).toContain('Marmalade');
    setWeb(SMALL_WEB);
    doubles.reset();
    await research({ query: 'Who will the Skerry Sound tidal array be sold to?' });
    expect(callsTo('plan')[0].input).not.toContain('Marmalade');
  });

  test('are read whole by a model, once, when the question has no terms to rank by', async () => {
    const clauses = Array.from(
      { length: 30 },
      (_, at) => `The tenant shall water plant number ${at} on every Tuesday.`,
    );
    await research({ query: 'Summarise this', from: [folderWith({ 'lease.txt': clauses.join('\n\n') })] });
    expect(callsTo('note')).toHaveLength(1);
    for (const clause of clauses) expect(callsTo('note')[0].input).toContain(clause);
    expect(callsTo('search')).toEqual([]);
  });
});

describe('the digest', () => {
  const film = {
    'a.md': '# Harbour Lights (film)\n\nHarbour Lights is a 1961 film directed by Ottilie Brandvold.\n',
    'b.md': '# Ottilie Brandvold\n\nOttilie Brandvold (1920–1999) grew up on a farm in Torsvik.\n',
    ...Object.fromEntries(
      Array.from({ length: 40 }, (_, at) => [
        `n${at}.md`,
        `# Note ${at}\n\nThe director of film ${at} spent a childhood in a town.\n`,
      ]),
    ),
  };

  test('follows a name to a page that shares no word with the question, with no call to anyone', async () => {
    const query = 'In which town did the director of Harbour Lights spend her childhood?';
    const { report, sources, learnings } = await research({ query, from: [folderWith(film)], backend: 'none' });
    expect(sources.slice(0, 2).map(({ title }) => title)).toEqual(['Harbour Lights (film)', 'Ottilie Brandvold']);
    expect(report).toContain('evidence digest, made with no language model');
    expect(bodyOf(report)).toContain('Torsvik');
    expect(new Set(learnings.map(({ support }) => support))).toEqual(new Set(['verbatim']));
    expect(doubles.calls).toEqual([]);
  });

  const manual = `# Manual

## Settings

sort_room (integer)

Sets the memory of one sort. The default is four megabytes.

hash_factor (number)

Scales the memory of a hash. The default is 2.0, or twice sort_room.

## Cache size

Set the cache size with:

\`\`\`
size = 64
warm = yes
\`\`\`

## Logging

Logs go to the default folder, and are kept for a week.
`;

  test('leads with the paragraph that answers, whole and under its term, and leaves out what is off the subject', async () => {
    const from = [folderWith({ 'm.md': manual })];
    const { report } = await research({ query: 'What is the default of sort_room?', from, backend: 'none' });
    expect(report.match(/^## .*\n\n.*/m)?.[0]).toBe(
      '## Manual: sort_room (integer)\n\n- Sets the memory of one sort. The default is four megabytes.[^1]',
    );
    expect(report).not.toContain('kept for a week');
    expect(report.match(/four megabytes/g)).toHaveLength(1);
    expect(report).toMatch(/^\[\^1\]: \[Manual\]\(file:/m);
  });

  test.each([
    ['its source', 'The :func:`~pump.start` call runs the pump -- at 1.5 bar, see :ref:`limits <pump-limits>`.', 1],
    ['another figure', 'The `start()` call runs the pump – at 15 bar, see limits.', 2],
    ['another sign', 'The `start()` call runs the pump – at -1.5 bar, see limits.', 2],
    ['its denial', 'The `start()` call never runs the pump – at 1.5 bar, see limits.', 2],
  ])('shows one wording once: a paragraph beside %s', async (_name, other, times) => {
    const files = { 'a.md': 'The `start()` call runs the pump – at 1.5 bar, see limits.', 'b.txt': other };
    const { report } = await research({ query: 'What runs the pump?', from: [folderWith(files)], backend: 'none' });
    expect(bodyOf(report).match(/^- .* runs the pump/gm)).toHaveLength(times);
  });

  test('shows code with its lines, under what introduces it', async () => {
    const from = [folderWith({ 'm.md': manual })];
    const { report } = await research({ query: 'How is the cache size set?', from, backend: 'none' });
    expect(report).toContain('- Set the cache size with:[^1]\n\n```\nsize = 64\nwarm = yes\n```');
  });

  test('keeps a sentence whose neighbour was quoted first', async () => {
    const lease = "The tenant's notice period is 60 days. The landlord's notice period is 90 days.";
    const { report } = await research({
      query: 'What is the notice period?',
      from: [folderWith({ 'lease.md': lease })],
      backend: 'none',
    });
    for (const days of ['60 days', '90 days']) expect(bodyOf(report)).toContain(days);
  });

  test('is redone once the stored pages have changed', async () => {
    const request = { query: 'Where did Ottilie Brandvold grow up?', search: ['knowledge'], backend: 'none' };
    const add = (files) => app.add({ sources: [folderWith(files)], embed: false, caller: LOCAL_CALLER });
    await add({ 'a.md': film['a.md'] });
    const first = await research(request);
    expect((await research(request)).runId).toBe(first.runId);
    await add({ 'b.md': film['b.md'] });
    expect((await research(request)).report).toContain('Torsvik');
  });
});

describe('synthesize', () => {
  test('writes from the findings of earlier runs, with no search', async () => {
    const runs = [await research({ depth: 1 }), await research({ query: RELATED_QUESTION, depth: 1, maxAgeDays: 0 })];
    doubles.reset();
    const task = { kind: 'synthesize' as const, runIds: runs.map(({ runId }) => runId), notes: [] };
    const { status, learnings } = await research({ query: 'Is Skerry Sound a success?' }, task);
    expect(status).toBe('completed');
    const quotes = (of) => new Set(of.flatMap((run) => run.learnings.map(({ quote }) => quote)));
    expect(quotes([{ learnings }])).toEqual(quotes(runs));
    expect((['search', 'scrape', 'note'] as const).flatMap(callsTo)).toEqual([]);
  });

  test("cites the caller's sources, never the notes", async () => {
    const from = [folderWith({ 'a.md': 'The Skerry Sound tidal array cost 310 million euros.' })];
    const { report, learnings } = await research(
      { from },
      { kind: 'synthesize', runIds: [], notes: ['It has 77 turbines.'] },
    );
    expect(learnings).toMatchObject([{ quote: 'The Skerry Sound tidal array cost 310 million euros.' }]);
    expect(callsTo('note')[0].input).toContain('77 turbines');
    expect(report).not.toContain('77 turbines');
  });
});
