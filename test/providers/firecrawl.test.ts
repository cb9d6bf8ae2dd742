import { describe, expect, test } from 'vitest';
import { summariseUsage } from '../../src/domain/usage.ts';
import { SMALL_WEB, type WebPage } from '../support/doubles/index.ts';
import { inTurn, recordingContext, turnedAway, useDoubles } from './harness.ts';

const { doubles, providers } = await useDoubles();
const url = 'https://site.example/page';

function read(page: Partial<WebPage> = {}, context = recordingContext(), settings = {}) {
  doubles.web.set({ url, title: 'A page', markdown: 'The tide turns four times a day.', ...page });
  return providers(settings).hitReader(['firecrawl'], turnedAway).read(url, { fresh: false }, context);
}

test('a page comes back clean, dated and paid for once', async () => {
  const context = recordingContext();
  expect(await read({ markdown: 'One\0 line.\r\nTwo \ud800.', publishedAt: 'March 2, 2026' }, context)).toEqual({
    url,
    title: 'A page',
    text: 'One line.\nTwo \ufffd.',
    format: 'markdown',
    publishedAt: '2026-03-02T00:00:00.000Z',
    partial: false,
  });
  expect(context.spends).toEqual([{ kind: 'page', provider: 'firecrawl', item: 'credits', quantity: 1, usd: null }]);
});

test("a fresh read bypasses Firecrawl's cache", async () => {
  await providers().hitReader(['firecrawl'], turnedAway).read(SMALL_WEB[0]!.url, { fresh: true }, recordingContext());
  expect(doubles.calls[0]?.body.maxAge).toBe(0);
});

test('with no key there is no Authorization header, and no cost', async () => {
  const context = recordingContext();
  await read({}, context, { firecrawl: { baseUrl: doubles.url } });
  expect(doubles.calls[0]?.headers.authorization).toBeUndefined();
  expect(summariseUsage(context.spends).costUsd).toBe(0);
});

test('a spent keyless allowance pauses the run and names the key', async () => {
  doubles.script(() => 'daily-quota');
  const call = read({}, recordingContext(), { firecrawl: { baseUrl: doubles.url } });
  await expect(call).rejects.toMatchObject({ kind: 'quota', message: expect.stringContaining('FIRECRAWL_KEY') });
});

describe('what is not a page', () => {
  test.each<[Partial<WebPage>, string]>([
    [{ status: 403 }, 'page-unreadable'],
    [{ status: 404 }, 'page-gone'],
    [{ markdown: ' \n' }, 'page-unreadable'],
    [{ title: 'Just a moment...', markdown: 'This may take a few seconds.' }, 'page-blocked'],
    [{ markdown: 'Verify you are human by completing the action below.' }, 'page-blocked'],
    [{ title: 'Page not found | The Site', markdown: 'Try the menu.' }, 'page-unreadable'],
    [{ markdown: '# 502 Bad Gateway\n\nnginx' }, 'page-unreadable'],
  ])('%j is refused, and still billed', async (page, code) => {
    const context = recordingContext();
    await expect(read(page, context)).rejects.toMatchObject({ kind: 'failed', code });
    expect(summariseUsage(context.spends).pagesFetched).toBe(1);
  });

  test.each([
    { title: 'Why sites ask you to verify you are human', markdown: 'Bot checks have a long history. '.repeat(80) },
    { title: 'Forbidden fruit in northern orchards' },
  ])('an article is kept: $title', async (page) => {
    expect((await read(page)).title).toBe(page.title);
  });

  test.each([
    { status: 500, body: { success: false, code: 'SCRAPE_DNS_RESOLUTION_ERROR', error: 'No such host' } },
    { status: 403, body: { success: false, error: 'We do not support this site' } },
    { status: 200, body: { success: false, error: 'All engines failed' } },
  ])('a dead site loses one page, with no second try: $body.error', async (reply) => {
    doubles.script(() => reply);
    await expect(read()).rejects.toMatchObject({ kind: 'failed', message: expect.stringContaining(reply.body.error) });
    expect(doubles.calls).toHaveLength(1);
  });
});

describe('PDFs that our own reader cannot get', () => {
  test('a 900-page one is capped, marked partial, and split into its pages', async () => {
    const context = recordingContext();
    const page = await read({ pdfPages: 900 }, context);
    expect(page).toMatchObject({ partial: true, format: 'pdf' });
    expect(page.text.split('\f')).toHaveLength(30);
    expect(context.spends).toMatchObject([
      { kind: 'fee', quantity: 1 },
      { kind: 'page', quantity: 30 },
    ]);
  });

  test('a short one is whole', async () => {
    expect((await read({ pdfPages: 3 })).partial).toBe(false);
  });

  test('pages that Firecrawl merged still count', async () => {
    const markdown = 'First.\n\n---\n\n<!-- page 3 -->\n\nThird.';
    doubles.script(() => ({
      body: { success: true, data: { markdown, metadata: { numPages: 3, title: ['One', 'Two'] } } },
    }));
    expect(await read()).toMatchObject({ text: 'First.\n\f\fThird.', title: 'One' });
  });

  test('one that is still being processed is asked for again after the stated wait', async () => {
    const details = { state: 'processing_continues', retryAfterSeconds: 0.2 };
    doubles.script(inTurn({ status: 408, body: { success: false, code: 'SCRAPE_TIMEOUT', details } }));
    await read();
    expect(doubles.calls[1]!.start - doubles.calls[0]!.start).toBeGreaterThanOrEqual(195);
  });
});
