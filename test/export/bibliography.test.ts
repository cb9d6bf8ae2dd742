import { plugins } from '@citation-js/core';
import { describe, expect, test } from 'vitest';
import { type Reference, renderBibliography } from '../../src/report/export/bibliography.ts';
import { exportResult } from '../../src/report/save.ts';

const page: Reference = {
  id: 2,
  url: 'https://news.example/tides?a=1&b_c=2',
  title: 'Tides explained',
  publishedAt: '2025-05-30T00:00:00.000Z',
  fetchedAt: '2026-03-01T10:00:00.000Z',
};
const article: Reference = {
  ...page,
  id: 1,
  title: 'Seals near turbines',
  authors: ['Ingrid Aune', 'Müller, Jan', 'The Skerry Sound Study Group'],
  doi: '10.5555/seal_1',
  venue: 'Tides & Currents',
};

describe.each(['bib', 'ris'] as const)('.%s', (format) => {
  const forceType = format === 'bib' ? '@biblatex/text' : '@ris/file';
  const readBack = (...sources: Reference[]) => plugins.input.chain(renderBibliography(sources, format), { forceType });

  test('holds each source, with what its record says and no more', () => {
    const [first, second] = readBack(article, page);
    expect(first).toMatchObject({
      type: 'article-journal',
      title: article.title,
      author: [{ given: 'Ingrid', family: 'Aune' }, { given: 'Jan', family: 'Müller' }, expect.anything()],
      'container-title': 'Tides & Currents',
      DOI: '10.5555/seal_1',
      issued: { 'date-parts': [[2025]] },
    });
    expect(second).toMatchObject({ title: page.title, URL: page.url });
    expect(second).not.toHaveProperty('author');
  });

  test('flags a retraction in the title, and says when only the abstract was read', () => {
    expect(readBack({ ...article, retracted: true, abstractOnly: true })).toMatchObject([
      { title: 'RETRACTED: Seals near turbines', note: 'Retracted. Only the abstract was read' },
    ]);
  });

  test('keeps every script', () => {
    const written = renderBibliography(
      [{ ...article, title: '潮汐 Приливы', authors: ['王 伟', 'Иван Петров'] }],
      format,
    );
    for (const text of ['潮汐 Приливы', '王 伟', 'Петров, Иван']) expect(written).toContain(text);
  });

  test("a page's text cannot end its entry or start another", () => {
    const title = '50% <i>off}},\n}\n@misc{x, title={y\nER  - \nTY  - JOUR\n\\input{z} $';
    const hostile = { ...article, title, venue: title, authors: [title], url: 'https://a.example/}', doi: '10.5555/{' };
    expect(readBack(hostile, page)).toMatchObject([
      { title: expect.stringMatching(/^50% .*\$$/) },
      { title: page.title },
    ]);
  });
});

test("a run's bibliography leaves out what it read and did not cite", async () => {
  const learnings = [
    { id: 1, sourceId: 2 },
    { id: 12, sourceId: 1 },
  ];
  const result: any = { report: 'Seals pass.[^12]\n\n[^12]: “Seals pass.”\n', learnings, sources: [article, page] };
  const { bytes } = await exportResult(result, 'ris');
  expect(String(bytes).match(/^TI .*/gm)).toEqual(['TI  - Seals near turbines']);
});

test('BibTeX keys are distinct, and no command comes from a page', () => {
  const written = renderBibliography(
    [article, { ...article, id: 7, title: '\\input{secret}' }, { ...page, title: '潮汐' }],
    'bib',
  );
  expect(written.match(/(?<=^@\w+\{).*(?=,$)/gm)).toEqual(['aune2025_1', 'aune2025_7', 'source2025_2']);
  expect(written).not.toContain('\\input');
  expect(written).toContain('and {The Skerry Sound Study Group}');
});
