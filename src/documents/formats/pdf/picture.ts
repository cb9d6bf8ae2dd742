import type { Image } from '../../../domain/pages.ts';
import type { NamedDocument } from '../../document.ts';
import { corrupt } from '../../limits.ts';
import { withPdf } from './open.ts';

/** About 170 dots an inch on A4, at which small print can be read. */
const LONGER_SIDE = 2000;
const RENDER = { annotations: 1, redFirst: 16 };
const WHITE = 0xffffffff;
const PNG_COMPRESSION = 6;

/** A picture of the page with this number. */
export const drawPage = (document: NamedDocument, number: number): Promise<Image> =>
  withPdf(document, ({ pdfium, handle }) => {
    const { call, out } = pdfium;
    const page = call.FPDF_LoadPage(handle, number - 1);
    const sides = [call.FPDF_GetPageWidthF(page), call.FPDF_GetPageHeightF(page)];
    const [width = 0, height = 0] = sides.map((side) => Math.ceil((side / Math.max(...sides)) * LONGER_SIDE));
    const bitmap = call.FPDFBitmap_Create(width, height, 1);
    call.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
    call.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, RENDER.annotations | RENDER.redFirst);
    const pixels = call.FPDFBitmap_GetBuffer(bitmap);
    const size = call.EPDF_PNG_EncodeRGBA(pixels, width, height, width * 4, PNG_COMPRESSION, out);
    if (size === 0) throw corrupt(document.name, 'PDF');
    const png = pdfium.integer(0);
    const base64 = pdfium.bytes(png, size).toString('base64');
    call.free(png);
    call.FPDFBitmap_Destroy(bitmap);
    call.FPDF_ClosePage(page);
    return { mediaType: 'image/png', base64 };
  });
