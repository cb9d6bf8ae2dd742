import { createHash } from 'node:crypto';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { afterAll, describe, expect, it, vi } from 'vitest';
import { ResearchError } from '../../src/domain/errors.ts';
import type { LanguageModel, PageReader } from '../../src/domain/providers.ts';
import { LOCAL_CALLER as caller } from '../../src/domain/service.ts';
import { createKnowledgeBase } from '../../src/knowledge/knowledge-base.ts';
import { addDocuments, readDocuments, storeInputs } from '../../src/operations/documents.ts';
import { freshDatabase } from '../support/database.ts';
import { folderWith, recordingContext } from './support.ts';

const { database, close } = await freshDatabase();
afterAll(close);
const knowledge = createKnowledgeBase(database, null);

const reader: PageReader = {
  async read(url) {
    if (url.endsWith('gone')) throw new ResearchError('failed', 'page-gone', `${url} is gone.`);
    return { url, title: 'Tides', text: 'High water is at noon.', format: 'text', publishedAt: null, partial: false };
  },
};
const toolsWith = (model: LanguageModel | null = null) => ({ knowledge, reader, model, context: recordingContext() });
const png = (seed: string) => Buffer.from(`\x89PNG\r\n\x1a\n${seed}`, 'latin1');
const inline = (name: string, bytes: string | Buffer) => ({ name, base64: Buffer.from(bytes).toString('base64') });

function seeingModel() {
  const generate = vi.fn(async () => ({ text: 'Gauge: 4.2 m', thinking: null, finishReason: 'stop', complete: true }));
  return { generate, names: { main: 'eye', fast: 'eye' }, contextTokens: 8000, price: () => 0 };
}

describe('folders', () => {
  const listed = async (folder: string, tools = toolsWith()) =>
    (await readDocuments([folder], tools)).map(({ url }) => relative(folder, fileURLToPath(url)));

  it('skips dotfiles, ignored files, dependencies, binaries and our own reports, without a warning', async () => {
    const folder = folderWith({
      '.gitignore': '\ufeff*.log\r\nbuild/\r\n',
      '.env': 'KEY=secret',
      'a.log': 'Ignored.',
      'build/out.md': 'Ignored.',
      'node_modules/x/README.md': 'Ignored.',
      'notes/.gitignore': '!keep.log\n/draft.md',
      'notes/keep.log': 'Kept.',
      'notes/draft.md': 'Ignored.',
      'notes/old/draft.md': 'Kept.',
      'tool.bin': Buffer.alloc(64),
      '__init__.py': '',
      'research/2025-01-02-tides-0a1b2c3d.md': '# Tides\n\n## Sources\n',
      '2025-01-02-invoice-12345678.md': 'Kept.',
    });
    const tools = toolsWith();
    expect(await listed(folder, tools)).toEqual([
      '2025-01-02-invoice-12345678.md',
      'notes/keep.log',
      'notes/old/draft.md',
    ]);
    expect(tools.context.warnings).toEqual([]);
  });

  it("applies the repository's .gitignore to a subfolder, unless it hides that folder", async () => {
    const files = { 'docs/a.md': 'A', 'docs/b.log': 'B', 'build/c.md': 'C' };
    const folder = folderWith({ '.git/HEAD': '', '.gitignore': '*.log\nbuild', ...files });
    expect(await listed(join(folder, 'docs'))).toEqual(['a.md']);
    expect(await listed(join(folder, 'build'))).toEqual(['c.md']);
  });

  it('follows links once, survives loops and names a broken link', async () => {
    const [folder, other] = [folderWith({ 'a.md': 'A' }), folderWith({ 'b.md': 'B' })];
    symlinkSync(folder, join(folder, 'loop'));
    symlinkSync(other, join(folder, 'linked'));
    symlinkSync(other, join(other, 'again'));
    symlinkSync(join(other, 'missing'), join(folder, 'broken.md'));
    const tools = toolsWith();
    expect(await listed(folder, tools)).toEqual(['a.md', 'linked/b.md']);
    expect(tools.context.warnings).toMatchObject([{ message: expect.stringContaining('broken.md') }]);
  });
});

describe('add', () => {
  it('names an unreadable file, stores the rest, and next time only what changed', async () => {
    const notes = Array.from({ length: 210 }, (_, i) => [`${i}.txt`, `Note ${i}.`]);
    const folder = folderWith({ ...Object.fromEntries(notes), 'cut.rtf': '{\\rtf1 The' });
    const onCount = vi.fn();
    const request = { sources: [folder, 'https://example.org/tides'], embed: false, caller, onCount };
    const tools = toolsWith();
    expect(await addDocuments(request, tools)).toEqual({ added: 211, unchanged: 0, failed: 1 });
    expect(tools.context.warnings).toMatchObject([{ code: 'corrupt', message: expect.stringContaining('cut.rtf') }]);
    expect(onCount).toHaveBeenLastCalledWith(212, 212);

    writeFileSync(join(folder, '7.txt'), 'Note 8.');
    expect(await addDocuments(request, tools)).toEqual({ added: 1, unchanged: 210, failed: 1 });
  });

  it('embeds only when asked', async () => {
    const embedPages = vi.fn();
    const tools = { ...toolsWith(), knowledge: { ...knowledge, embedPages } };
    const sources = [folderWith({ 'a.md': 'Private.' })];
    await addDocuments({ sources, embed: false, caller }, tools);
    expect(embedPages).not.toHaveBeenCalled();
    await addDocuments({ sources, embed: true, caller }, tools);
    expect(embedPages).toHaveBeenCalledWith([expect.any(Number)], expect.anything());
  });
});

describe('read', () => {
  it('keeps the order of its arguments, and says why one gave nothing', async () => {
    const folder = folderWith({ 'b.txt': 'B', 'a.png': png('a') });
    const sources = [join(folder, 'b.txt'), 'https://example.org/gone', join(folder, 'a.png'), 'https://example.org/'];
    const pages = await readDocuments(sources, toolsWith());
    expect(pages.map(({ text, error }) => error?.code ?? text)).toEqual([
      'B',
      'page-gone',
      'needs-model',
      'High water is at noon.',
    ]);
  });
});

describe("a run's inputs", () => {
  const store = (request: object, tools = toolsWith()) =>
    storeInputs({ from: [], attachments: [], caller, ...request }, tools);

  it('stores attachments for their owner, and leaves URLs to the run', async () => {
    const remote = { owner: 'user:ann', remote: true };
    const { pages } = await store({
      from: ['https://example.org/'],
      attachments: [inline('a #1.md', '# Tides')],
      caller: remote,
    });
    const stored = await knowledge.getPages(pages.map(({ id }) => id));
    expect(stored).toMatchObject([{ url: 'attachment:a%20%231.md', title: 'Tides', owner: 'user:ann' }]);
  });

  it('transcribes the same image once, under any name', async () => {
    const model = seeingModel();
    await store({ attachments: [inline('a.png', png('gauge')), inline('b.png', png('gauge'))] }, toolsWith(model));
    const { pages } = await store({ from: [folderWith({ 'c.PNG': png('gauge') })] }, toolsWith(model));
    expect(await knowledge.getPages([pages[0]!.id])).toMatchObject([
      { format: 'transcription', title: 'c.PNG', text: 'Gauge: 4.2 m' },
    ]);
    expect(model.generate).toHaveBeenCalledOnce();
  });

  it('hands images back untranscribed when asked to keep them', async () => {
    const attachment = inline('a.png', png('kept'));
    const images = [{ mediaType: 'image/png', base64: attachment.base64 }];
    expect(await store({ attachments: [attachment], keepImages: true })).toEqual({ pages: [], images });
  });

  it('does not pay for a folder full of images', async () => {
    const icons = Array.from({ length: 21 }, (_, i) => [`${i}.png`, png(`${i}`)]);
    const model = seeingModel();
    const tools = toolsWith(model);
    await store({ from: [folderWith({ ...Object.fromEntries(icons), 'a.md': 'A' })] }, tools);
    expect(model.generate).not.toHaveBeenCalled();
    expect(tools.context.warnings).toMatchObject([{ code: 'images-skipped' }]);
  });

  it.each([
    [() => ({ from: [join(folderWith({}), 'absent.md')] }), /No such file or folder: .*absent\.md/],
    [() => ({ from: [folderWith({ '.hidden': 'A' })] }), /Found no documents/],
    [() => ({ from: [folderWith({ 'a.md': 'A' })], caller: { owner: 'user:ann', remote: true } }), /attachments/],
    [() => ({ attachments: [{ name: 'a.md', base64: 'Not base64!' }] }), /"a.md" is not valid base64/],
    [() => ({ attachments: [inline('a.md', '')] }), /a.md has no text/],
  ])('refuses bad input %#', async (request, message) => {
    await expect(store(request())).rejects.toMatchObject({ kind: 'usage', message: expect.stringMatching(message) });
  });
});

describe('a file that is stored already', () => {
  const add = async (path: string, tools = toolsWith()) => ({
    ...(await addDocuments({ sources: [path], embed: false, caller }, tools)),
    warnings: tools.context.warnings.map(({ code }) => code),
  });

  it('is parsed again if an older parser read it, whose text stays', async () => {
    const csv = 'Quay,Fee\nNorth,4\n';
    const path = join(folderWith({ 'fees.csv': csv }), 'fees.csv');
    const fingerprint = createHash('sha256').update('0.1.0').update(csv).digest('hex');
    const page = { url: pathToFileURL(path).href, title: 'fees.csv', text: csv, publishedAt: null, partial: false };
    const [old] = await knowledge.savePages([{ ...page, format: 'code', fingerprint }], caller.owner);
    expect(await add(path)).toMatchObject({ added: 1 });
    expect(await knowledge.getPages([old!.id])).toMatchObject([{ text: csv, format: 'code' }]);
    expect(await add(path)).toMatchObject({ added: 0, unchanged: 1 });
  });

  it('gives its warning again', async () => {
    const path = folderWith({ 'fees.csv': 'Quay,Fee\n"North,4\n' });
    expect(await add(path)).toMatchObject({ added: 1, warnings: ['partly-read'] });
    expect(await add(path)).toMatchObject({ unchanged: 1, warnings: ['partly-read'] });
  });
});
