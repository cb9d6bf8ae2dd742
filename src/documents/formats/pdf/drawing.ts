// What a page shows apart from its text: the rules of tables, coloured areas and pictures.
import { type Box, boundsOf, groupsOf, grow, heightOf, lastOf, type Rules, turned, widthOf } from './geometry.ts';
import type { Pdfium } from './pdfium.ts';

export interface Drawing {
  rules: Rules;
  /** Areas on which white text would show. */
  grounds: Box[];
  pictures: Box[];
  /** The curved and slanting pieces of lines. Charts and outlined letters have many. */
  curves: number;
  /** The handles of the commands that draw text, in order. */
  texts: number[];
}

type Matrix = [number, number, number, number, number, number];
type Point = { x: number; y: number; curved: boolean };

const OBJECT = { text: 1, path: 2, image: 3, shading: 4, form: 5 };
const SEGMENT = { curve: 1, move: 2 };
const THICKEST_RULE = 3;
/** Rules that come this close are one. */
export const SLACK = 2.5;
/** A rule that runs down a table stops for a double rule across it. */
const DOUBLE_RULE = 4;
/** A page with more rules is a map or a plan, and comparing them all would take long. */
const MAX_RULES = 1500;

const times = ([a, b, c, d, e, f]: Matrix, [g, h, i, j, k, l]: Matrix): Matrix => [
  a * g + b * i,
  a * h + b * j,
  c * g + d * i,
  c * h + d * j,
  e * g + f * i + k,
  e * h + f * j + l,
];

const pointAt = ([a, b, c, d, e, f]: Matrix, x: number, y: number, curved = false): Point => ({
  x: a * x + c * y + e,
  y: -(b * x + d * y + f),
  curved,
});

const around = (points: Point[]): Box => boundsOf(points.map(({ x, y }) => ({ left: x, right: x, top: y, bottom: y })));

/** Tables are often ruled cell by cell. */
function joinedAcross(pieces: Box[], gap: number): Box[] {
  const levels = groupsOf(
    pieces.sort((a, b) => a.top + a.bottom - b.top - b.bottom),
    (piece, [first = piece]) => piece.top + piece.bottom - first.top - first.bottom > SLACK,
  );
  return levels.flatMap((level) => {
    const rules: Box[] = [];
    for (const piece of level.sort((a, b) => a.left - b.left)) {
      if (rules.length > 0 && piece.left - lastOf(rules).right < gap) grow(lastOf(rules), piece);
      else rules.push({ ...piece });
    }
    return rules.filter((rule) => widthOf(rule) > THICKEST_RULE + 1);
  });
}

export function drawingOn(pdfium: Pdfium, page: number): Drawing {
  const { call, out } = pdfium;
  const across: Box[] = [];
  const down: Box[] = [];
  const grounds: Box[] = [];
  const pictures: Box[] = [];
  const texts: number[] = [];
  let curves = 0;

  function matrixOf(object: number, outer: Matrix): Matrix {
    call.FPDFPageObj_GetMatrix(object, out);
    return times([0, 1, 2, 3, 4, 5].map((index) => pdfium.float(index)) as Matrix, outer);
  }

  function boxOf(object: number, outer: Matrix): Box {
    call.FPDFPageObj_GetBounds(object, out, out + 4, out + 8, out + 12);
    return around([pointAt(outer, pdfium.float(0), pdfium.float(1)), pointAt(outer, pdfium.float(2), pdfium.float(3))]);
  }

  function addRule(box: Box): boolean {
    if (Math.min(widthOf(box), heightOf(box)) > THICKEST_RULE) return false;
    (widthOf(box) >= heightOf(box) ? across : down).push(box);
    return true;
  }

  function outlinesOf(path: number, matrix: Matrix): Point[][] {
    const outlines: Point[][] = [];
    for (let i = 0, count = call.FPDFPath_CountSegments(path); i < count; i++) {
      const segment = call.FPDFPath_GetPathSegment(path, i);
      const type = call.FPDFPathSegment_GetType(segment);
      call.FPDFPathSegment_GetPoint(segment, out, out + 4);
      if (type === SEGMENT.move || i === 0) outlines.push([]);
      lastOf(outlines).push(pointAt(matrix, pdfium.float(0), pdfium.float(1), type === SEGMENT.curve));
    }
    return outlines;
  }

  function addPath(path: number, outer: Matrix): void {
    call.FPDFPath_GetDrawMode(path, out, out + 4);
    const [filled, stroked] = [pdfium.integer(0), pdfium.integer(1)];
    const fill = pdfium.shade(call.FPDFPageObj_GetFillColor, path);
    const coloured = filled && (!fill || (fill.lightness < 0.98 && fill.opacity > 0));
    if (!coloured && !stroked) return;
    for (const points of outlinesOf(path, matrixOf(path, outer))) {
      const box = around(points);
      if (addRule(box)) continue;
      if (coloured) grounds.push(box);
      for (let i = 1; i < points.length; i++) {
        const edge = around(points.slice(i - 1, i + 1));
        if (points[i]?.curved || Math.min(widthOf(edge), heightOf(edge)) > 1) curves++;
        else if (stroked) addRule(edge);
      }
    }
  }

  function add(object: number, outer: Matrix): void {
    const type = call.FPDFPageObj_GetType(object);
    if (type === OBJECT.text) texts.push(object);
    else if (type === OBJECT.path) addPath(object, outer);
    else if (type === OBJECT.shading) grounds.push(boxOf(object, outer));
    else if (type === OBJECT.image) {
      const box = boxOf(object, outer);
      if (!addRule(box)) pictures.push(box);
    } else if (type === OBJECT.form) {
      const matrix = matrixOf(object, outer);
      const count = call.FPDFFormObj_CountObjects(object);
      for (let i = 0; i < count; i++) add(call.FPDFFormObj_GetObject(object, i), matrix);
    }
  }

  const count = call.FPDFPage_CountObjects(page);
  for (let i = 0; i < count; i++) add(call.FPDFPage_GetObject(page, i), [1, 0, 0, 1, 0, 0]);
  const rules = {
    across: joinedAcross(across, SLACK),
    down: joinedAcross(
      down.map((box) => turned(box, 1)),
      DOUBLE_RULE,
    ).map((box) => turned(box, 3)),
  };
  const tooMany = rules.across.length + rules.down.length > MAX_RULES;
  return {
    rules: tooMany ? { across: [], down: [] } : rules,
    grounds: [...grounds, ...pictures],
    pictures,
    curves,
    texts,
  };
}
