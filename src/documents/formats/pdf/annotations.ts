// What was added on top of a page: the values in a form, typed notes, links, and lines that strike text out.
import { isUrl } from '../../../domain/filters.ts';
import { oneLine } from '../../../text/text.ts';
import { type Box, firstOf, heightOf, holds, lastOf, middleOf, turned, type Word, widthOf } from './geometry.ts';
import type { OpenPdf } from './open.ts';
import type { Pdfium } from './pdfium.ts';

const SUBTYPE = { link: 2, freeText: 3, strikeOut: 12, widget: 20 };
const FIELD = { checkBox: 2, radioButton: 3, comboBox: 4, listBox: 5, text: 6 };
const HIDDEN = 2 | 32;
const PASSWORD = 1 << 13;
const USUAL_SIZE = 10;

function fieldValue(pdfium: Pdfium, form: number, widget: number): string {
  const { call } = pdfium;
  const type = call.FPDFAnnot_GetFormFieldType(form, widget);
  if (type === FIELD.checkBox || type === FIELD.radioButton) {
    const state = pdfium.string((to, size) => pdfium.wrapped.FPDFAnnot_GetStringValue(widget, 'AS', to, size));
    return state && state !== 'Off' ? '☒' : '☐';
  }
  if (type === FIELD.comboBox || type === FIELD.listBox) {
    // The stored value of a choice may be a code that the reader never sees.
    const chosen = Array.from({ length: call.FPDFAnnot_GetOptionCount(form, widget) }, (_, option) => option)
      .filter((option) => call.FPDFAnnot_IsOptionSelected(form, widget, option))
      .map((option) => pdfium.string((to, size) => call.FPDFAnnot_GetOptionLabel(form, widget, option, to, size)));
    if (chosen.length > 0) return chosen.join(', ');
  } else if (type !== FIELD.text || call.FPDFAnnot_GetFormFieldFlags(form, widget) & PASSWORD) return '';
  return pdfium.string((to, size) => call.FPDFAnnot_GetFormFieldValue(form, widget, to, size));
}

/** A value stands on the baseline of the nearest word beside it, which is usually its label. */
function wordIn(onPage: Box, text: string, words: Word[], turns: number): Word {
  const box = turned(onPage, turns);
  const distance = (word: Word): number =>
    Math.abs(word.right - box.left) / 20 + Math.abs(word.y - Math.min(box.bottom, box.top + 2 * USUAL_SIZE));
  const [label] = words
    .filter((word) => word.turns === turns && middleOf(word) > box.top && middleOf(word) < box.bottom)
    .sort((a, b) => distance(a) - distance(b));
  const { size = USUAL_SIZE, y = box.top + Math.min(heightOf(box), USUAL_SIZE) } = label ?? {};
  const right = box.left + Math.min(widthOf(box), text.length * size * 0.5);
  const style = { size, bold: false, mono: false, spaced: true, turns };
  return { left: box.left, right, top: y - size * 0.75, bottom: y + size * 0.2, text, y, ...style };
}

function markedAreas(pdfium: Pdfium, annotation: number): Box[] {
  const areas: Box[] = [];
  while (pdfium.call.FPDFAnnot_GetAttachmentPoints(annotation, areas.length, pdfium.out)) {
    const xs = [0, 2, 4, 6].map((index) => pdfium.float(index));
    const ys = [1, 3, 5, 7].map((index) => -pdfium.float(index));
    areas.push({ left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) });
  }
  return areas;
}

function addressOf({ pdfium, handle }: OpenPdf, annotation: number): string {
  const { call } = pdfium;
  const action = call.FPDFLink_GetAction(call.FPDFAnnot_GetLink(annotation));
  return pdfium.string((to, size) => call.FPDFAction_GetURIPath(handle, action, to, size), 'utf8');
}

/** With `keepLinks`, the words under a link to the web become a Markdown link. */
export function withAnnotations(pdf: OpenPdf, page: number, words: Word[], keepLinks: boolean): Word[] {
  const { pdfium, form } = pdf;
  const { call, wrapped, out } = pdfium;
  const wordsIn = (area: Box): Word[] => words.filter((word) => holds(turned(area, word.turns), word));
  const added: Word[] = [];
  for (let i = 0, count = call.FPDFPage_GetAnnotCount(page); i < count; i++) {
    const annotation = call.FPDFPage_GetAnnot(page, i);
    const subtype = call.FPDFAnnot_GetFlags(annotation) & HIDDEN ? 0 : call.FPDFAnnot_GetSubtype(annotation);
    call.FPDFAnnot_GetRect(annotation, out);
    const area = pdfium.rectangle();
    let text = '';
    if (subtype === SUBTYPE.widget) text = fieldValue(pdfium, form, annotation);
    else if (subtype === SUBTYPE.freeText) {
      text = pdfium.string((to, size) => wrapped.FPDFAnnot_GetStringValue(annotation, 'Contents', to, size));
    } else if (subtype === SUBTYPE.strikeOut) {
      for (const word of markedAreas(pdfium, annotation).flatMap(wordsIn)) word.text = '';
    } else if (subtype === SUBTYPE.link && keepLinks) {
      const address = addressOf(pdf, annotation);
      const linked = isUrl(address) ? wordsIn(area) : [];
      if (linked.length > 0) {
        firstOf(linked).text = `[${firstOf(linked).text}`;
        lastOf(linked).text += `](${address.replaceAll('(', '%28').replaceAll(')', '%29').replaceAll(' ', '%20')})`;
      }
    }
    if (text.trim()) added.push(wordIn(area, oneLine(text), words, words[0]?.turns ?? 0));
    call.FPDFPage_CloseAnnot(annotation);
  }
  return [...words, ...added];
}
