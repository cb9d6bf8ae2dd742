// Reads one page as far as its lines.
import { withAnnotations } from './annotations.ts';
import { drawingOn } from './drawing.ts';
import { type Box, heightOf, holds, type Sheet, turned, widthOf } from './geometry.ts';
import { sheetsOf } from './lines.ts';
import type { OpenPdf } from './open.ts';
import { wordsOn } from './words.ts';

export interface PdfPage {
  /** A `scan` has words that can be seen but not copied. A `drawing` has no words, and little else. */
  state: 'text' | 'scan' | 'drawing' | 'blank' | 'damaged';
  sheets: Sheet[];
}

/** Scans often carry a stamp or a page number as real text. */
const STAMP_LETTERS = { anywhere: 200, inTheMiddle: 12 };
const MARGIN = 0.12;
/** A page whose letters were turned into outlines has at least this many. */
const OUTLINE_CURVES = 1000;

const areaOf = (box: Box): number => widthOf(box) * heightOf(box);

export function readPage(pdf: OpenPdf, index: number, keepLinks: boolean): PdfPage {
  const { pdfium, handle } = pdf;
  const { call, out } = pdfium;
  const page = call.FPDF_LoadPage(handle, index);
  if (!page) return { state: 'damaged', sheets: [] };
  call.FPDF_GetPageBoundingBox(page, out);
  const bounds = pdfium.rectangle();
  const drawing = drawingOn(pdfium, page);
  const { words, unknown } = wordsOn(pdfium, page, bounds, drawing);
  const annotated = withAnnotations(pdf, page, words, keepLinks);
  call.FPDF_ClosePage(page);

  const text = words.map((word) => word.text).join('');
  // A font that does not name its letters often has the usual codes all the same.
  const garbled =
    (text.match(/[\p{Cc}\p{Co}\ufffd]/gu)?.length ?? 0) > text.length * (unknown > words.length / 2 ? 0.05 : 0.5);
  if (garbled) return { state: 'scan', sheets: [] };
  const sheets = sheetsOf(annotated, drawing.rules, bounds);
  const pictured = drawing.pictures.reduce((area, box) => area + areaOf(box), 0) / areaOf(bounds);
  const margin = heightOf(bounds) * MARGIN;
  const middle = { ...bounds, top: bounds.top + margin, bottom: bounds.bottom - margin };
  const letters = words.reduce(
    (sum, word) => sum + (holds(turned(middle, word.turns), word) ? word.text.length : 0),
    0,
  );
  const isStamp = text.length < STAMP_LETTERS.anywhere && letters < STAMP_LETTERS.inTheMiddle;
  const isScan = isStamp && (pictured > (text.length < 10 ? 0.1 : 0.4) || drawing.curves > OUTLINE_CURVES);
  if (isScan) return { state: 'scan', sheets };
  return { state: sheets.length > 0 ? 'text' : drawing.grounds.length > 0 ? 'drawing' : 'blank', sheets };
}
