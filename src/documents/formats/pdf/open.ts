// Opens a PDF, or names the reason why it cannot be opened.
import { inflateSync } from 'node:zlib';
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

/** PDFium unpacks a stream whole, outside the heap and its limit. It leaves images packed, so they do not count. */
export function refuseBomb({ bytes, name }: NamedDocument): void {
  const file = bufferOf(bytes);
  let room = MAX_UNPACKED_BYTES;
  for (let at = file.indexOf('stream'); at >= 0; at = file.indexOf('stream', at + 1)) {
    const dictionary =
      file
        .toString('latin1', Math.max(0, at - 400), at)
        .split(/\bobj\b/)
        .at(-1) ?? '';
    if (!/\/FlateDecode.*>>\s*$/s.test(dictionary) || /\/Subtype\s*\/Image/.test(dictionary)) continue;
    try {
      room -= inflateSync(file.subarray(file.indexOf('\n', at) + 1), { maxOutputLength: Math.max(room, 1) }).length;
    } catch (error) {
      // Any other error is an encrypted or damaged stream, which PDFium will judge.
      if (error instanceof RangeError) throw unpacksTooFar(name, MAX_UNPACKED_BYTES);
    }
  }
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
