import { unzlibSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { parseDocument } from '../../src/documents/parse.ts';
import { budgetReached, ResearchError } from '../../src/domain/errors.ts';
import type { LanguageModel, ModelReply, ModelRequest } from '../../src/domain/providers.ts';
import { makePdf, SCAN, text } from './pdf-maker.ts';
import { recordingContext } from './support.ts';

const LETTER = text(60, 100, 'The deed follows.');
const MARK = '[A model transcribed this page from a scan.]';

/** It gives these replies in turn. */
function modelWith(...replies: (Partial<ModelReply> | Error)[]) {
  const requests: ModelRequest[] = [];
  const generate = async (request: ModelRequest) => {
    const reply = replies[Math.min(requests.push(request), replies.length) - 1];
    if (reply instanceof Error) throw reply;
    return { text: 'Signed in May.', thinking: null, finishReason: 'stop', complete: true, ...reply };
  };
  return { requests, generate } as unknown as LanguageModel & { requests: ModelRequest[] };
}

async function read(pages: string[], model: LanguageModel | null, earlierText?: string) {
  const context = recordingContext();
  const document = { bytes: makePdf(pages), url: 'file:///deed.pdf', name: 'deed.pdf' };
  return { ...(await parseDocument(document, { model, context, earlierText })), warnings: context.warnings };
}

describe('scanned pages', () => {
  it('are shown to the model, and its text takes their place', async () => {
    const model = modelWith({});
    expect(await read([LETTER, SCAN], model)).toMatchObject({
      text: `The deed follows.\n\f${MARK}\n\nSigned in May.\n\f`,
      partial: false,
      warnings: [],
    });
    expect(model.requests).toHaveLength(1);
    const png = Buffer.from(model.requests[0]!.images![0]!.base64, 'base64');
    expect([png.toString('latin1', 1, 4), png.readUInt32BE(20)]).toEqual(['PNG', 2000]);
    const chunks = [];
    for (let at = 8; at < png.length; at += png.readUInt32BE(at) + 12) {
      if (png.toString('latin1', at + 4, at + 8) === 'IDAT')
        chunks.push(png.subarray(at + 8, at + 8 + png.readUInt32BE(at)));
    }
    // The first pixel follows the row's filter byte, and has the scan's dark grey.
    expect([...unzlibSync(Buffer.concat(chunks)).subarray(1, 4)]).toEqual([0x20, 0x20, 0x20]);
  });

  it('are named in a warning when there is no model', async () => {
    expect(await read([LETTER, SCAN, SCAN, LETTER, SCAN], null)).toMatchObject({
      partial: true,
      warnings: [{ code: 'scanned', message: expect.stringContaining('deed.pdf was read without pages 2–3, 5') }],
    });
  });

  it('are kept once paid for when the budget runs out, and not paid for again', async () => {
    const spent = budgetReached('The budget is spent.');
    const first = await read([SCAN, SCAN], modelWith({}, spent));
    expect(first).toMatchObject({ partial: true, warnings: [{ message: expect.stringContaining(spent.message) }] });
    const model = modelWith({ text: 'Witnessed.' });
    const second = await read([SCAN, SCAN], model, first.text);
    expect(model.requests).toHaveLength(1);
    expect(second).toMatchObject({ partial: false, warnings: [] });
    expect(second.text).toContain('Signed in May.');
    expect(second.text).toContain('Witnessed.');
  });

  it('do not cost a file its typed pages when the budget has no room for them', async () => {
    const page = await read([LETTER, SCAN], modelWith(budgetReached('The budget is spent.')));
    expect(page).toMatchObject({ text: 'The deed follows.\n\f\n\f', partial: true, warnings: [{ code: 'scanned' }] });
  });

  it('are not sent on after a refused key', async () => {
    const refused = new ResearchError('fatal', 'bad-usage', 'The key was refused.');
    const model = modelWith(refused);
    await expect(read([LETTER, ...Array(9).fill(SCAN)], model)).rejects.toBe(refused);
    expect(model.requests.length).toBeLessThanOrEqual(4);
  });

  it('are named when the model stops half way', async () => {
    expect(await read([SCAN], modelWith({ complete: false, finishReason: 'length' }))).toMatchObject({
      partial: true,
      warnings: [{ code: 'partly-read', message: expect.stringContaining('before the end of page 1') }],
    });
  });
});
