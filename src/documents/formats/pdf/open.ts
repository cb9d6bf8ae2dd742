// Opens a PDF, or names the reason why it cannot be opened.
import { createInflate } from 'node:zlib';
import { messageOf } from '../../../domain/errors.ts';
import { bufferOf, type NamedDocument } from '../../document.ts';
import { corrupt, encrypted, MB, unpacksTooFar, unreadable } from '../../limits.ts';
import { Pdfium } from './pdfium.ts';

export interface OpenPdf {
  pdfium: Pdfium;
  handle: number;
  /** The handle of its form. */
  form: number;
}

const MAX_UNPACKED_BYTES = 250 * MB;
const ERROR = { password: 4, otherProtection: 5 };

let started: Promise<Pdfium> | undefined;

/**
 * Whether the file has its end and its streams unpack, for PDFium reads what it can of a damaged one and says nothing.
 * It also unpacks a stream whole, so a file that unpacks too far is refused here. Images stay packed and do not count.
 */
export async function isIntact({ bytes, name }: NamedDocument): Promise<boolean> {
  const file = bufferOf(bytes);
  let room = MAX_UNPACKED_BYTES;
  let unpacks = true;
  for (let at = file.indexOf('stream'); at >= 0; at = file.indexOf('stream', at + 1)) {
    const dictionary =
      file
        .toString('latin1', Math.max(0, at - 400), at)
        .split(/\bobj\b/)
        .at(-1) ?? '';
    if (!/\/Filter[\s[]*\/FlateDecode.*>>\s*$/s.test(dictionary) || /\/Subtype\s*\/Image/.test(dictionary)) continue;
    const start = at + (/^stream *\r?\n?/.exec(file.toString('latin1', at, at + 12))?.[0].length ?? 0);
    try {
      // Only counted: held whole, a stream would take twice its size.
      for await (const piece of createInflate().end(file.subarray(start))) {
        room -= piece.length;
        if (room < 0) break;
      }
    } catch (error) {
      // Some programs write an empty stream, or leave out the checksum of a sound one.
      const isEmpty = /^\s*endstream/.test(file.toString('latin1', start, start + 12));
      if (!isEmpty && messageOf(error) !== 'incorrect data check') unpacks = false;
    }
    if (room < 0) throw unpacksTooFar(name, MAX_UNPACKED_BYTES);
  }
  return file.includes('%%EOF') && (unpacks || file.includes('/Encrypt'));
}

export async function withPdf<T>({ bytes, name }: NamedDocument, use: (pdf: OpenPdf) => T): Promise<T> {
  started ??= Pdfium.start();
  const pdfium = await started;
  const { call } = pdfium;
  const address = call.malloc(bytes.length);
  pdfium.bytes(address, bytes.length).set(bytes);
  let failure: number;
  try {
    const handle = call.FPDF_LoadMemDocument(address, bytes.length, 0);
    if (handle) {
      const formInfo = call.PDFiumExt_OpenFormFillInfo();
      const form = call.PDFiumExt_InitFormFillEnvironment(handle, formInfo);
      const result = use({ pdfium, handle, form });
      call.PDFiumExt_ExitFormFillEnvironment(form);
      call.PDFiumExt_CloseFormFillInfo(formInfo);
      call.FPDF_CloseDocument(handle);
      call.free(address);
      return result;
    }
    failure = call.FPDF_GetLastError();
    call.free(address);
  } catch (error) {
    // Its memory may be in any state now, so the next file gets a new one.
    started = undefined;
    throw error instanceof Error && error.name === 'RuntimeError' ? corrupt(name, 'PDF', error) : error;
  }
  if (failure === ERROR.password) throw encrypted(name);
  if (failure !== ERROR.otherProtection) throw corrupt(name, 'PDF');
  throw unreadable(name, 'encrypted', 'is protected by a certificate or rights management. Save an unprotected copy.');
}
