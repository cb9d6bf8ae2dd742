// Turns the lines of one table into its header rows and its rows.
import { isAmount, isFigure, startsInLowerCase, statesUnit } from './figures.ts';
import {
  type Box,
  boundsOf,
  centreOf,
  firstOf,
  groupsOf,
  type Line,
  lastOf,
  median,
  middleOf,
  overlapOf,
  type Rules,
  type Run,
  shareOf,
  widthOf,
} from './geometry.ts';
import { type Column, cellsIn, reachOf } from './table-columns.ts';

/** The lines of each cell. They are joined once the whole document's words are known. */
export type Row = string[][];

export interface Table {
  kind: 'table';
  /** Lines such as "(in thousands)" that run across the header. */
  units: string[];
  header: Row[];
  rows: Row[];
  columns: Column[];
  /** Its header is set apart, by its type or by heading figures. Otherwise it may be just the first row. */
  headed: boolean;
  /** The size of its type. */
  size: number;
}

/** A run, and the columns from `first` to `last` that it belongs to. */
type Piece = Run & { first: number; last: number };
type Tier = Omit<Line, 'runs'> & { pieces: Piece[] };

const MAX_HEADER_LINES = 9;
const UNFINISHED = /(?:[,;&/–-]|\b(?:and|or|of|to|for|from|in|on|by|the|with|at|net of))$/;

const labelOf = ({ pieces }: Tier): Piece | undefined => pieces.find(({ first }) => first === 0);
const valuesOf = ({ pieces }: Tier): Piece[] => pieces.filter(({ first }) => first > 0);
const hasAmounts = (tier: Tier): boolean => valuesOf(tier).some(({ text }) => isAmount(text));

class Layout {
  readonly columns: Column[];
  readonly tiers: Tier[];
  readonly #rules: Rules;
  /** The columns are those between the rules of a grid. */
  readonly #gridded: boolean;
  /** How far the text of each column reaches. */
  readonly #filled: Box[];

  constructor(lines: Line[], columns: Column[], rules: Rules, gridded: boolean) {
    this.#gridded = gridded;
    const bounds = boundsOf(lines);
    const near = (rule: Box): boolean =>
      rule.bottom > bounds.top && rule.top < bounds.bottom && overlapOf(rule, bounds) > -30;
    this.columns = columns;
    this.#rules = { across: rules.across.filter(near), down: rules.down.filter(near) };
    this.tiers = lines.map(({ runs, ...line }) => ({
      ...line,
      pieces: runs
        .flatMap((run) => cellsIn(run, columns))
        .map((run) => {
          const [first, last] = reachOf(run, columns);
          return { ...run, first, last };
        }),
    }));
    const pieces = this.tiers.flatMap((tier) => tier.pieces);
    this.#filled = columns.map((_, c) => boundsOf(pieces.filter(({ first, last }) => first === c && last === c)));
  }

  #rulesBetween(above: Box, below: Box): Box[] {
    return this.#rules.across.filter((rule) => middleOf(rule) > middleOf(above) && middleOf(rule) < middleOf(below));
  }

  /** The columns in which a rule parts two lines. */
  #ruledColumns(above: Box, below: Box): boolean[] {
    const rules = this.#rulesBetween(above, below);
    return this.columns.map((column) => rules.some((rule) => overlapOf(rule, column) > widthOf(column) * 0.5));
  }

  #headerLength(): number {
    const { tiers } = this;
    // The labels and values of a form have no header.
    if (tiers.every((tier) => labelOf(tier)?.text.endsWith(':'))) return 0;
    const ruledAbove = (i: number): boolean[] => this.#ruledColumns(tiers[i - 1] as Tier, tiers[i] as Tier);
    const allBold = (tier?: Tier): boolean => tier?.pieces.every(({ bold }) => bold) ?? false;
    let labelled = false;
    const firstData = tiers.findIndex((tier, i) => {
      const label = labelOf(tier);
      labelled ||= label !== undefined && !statesUnit(label.text);
      const standsOut =
        i === 0 && allBold(tier) && !allBold(tiers[1]) && !valuesOf(tier).some(({ text }) => /[$,.]/.test(text));
      return hasAmounts(tier) && !standsOut && (labelled || valuesOf(tier).some(({ text }) => /\d[.,]\d/.test(text)));
    });
    const limit = Math.min(firstData < 0 ? tiers.length - 1 : firstData, MAX_HEADER_LINES);
    const ruled = tiers.findIndex((_, i) => i > 0 && i <= limit && ruledAbove(i).every(Boolean));
    const named = tiers.findIndex((tier) => labelOf(tier) && valuesOf(tier).length > 0) + 1;
    let end = Math.min(limit, ruled > 0 ? ruled : firstData >= 0 && firstData <= MAX_HEADER_LINES ? limit : named || 1);
    const headsFigures = (tier: Tier): boolean =>
      firstData === limit &&
      (!labelOf(tier) ||
        statesUnit(labelOf(tier)?.text ?? '') ||
        valuesOf(tiers[end - 1] as Tier).length < valuesOf(tier).length);
    while (end > 0 && end < limit && headsFigures(tiers[end] as Tier)) end++;
    const isSection = (tier: Tier): boolean => valuesOf(tier).length === 0 && !statesUnit(firstOf(tier.pieces).text);
    while (end > 0 && end !== ruled && isSection(tiers[end - 1] as Tier)) end--;
    // The first line of a tall cell stands above the rest of its row.
    const startsRow = (tier: Tier, below: Tier): boolean => below.y - tier.y < tier.size * 0.85;
    while (end > 1 && end !== ruled && startsRow(tiers[end - 1] as Tier, tiers[end] as Tier)) end--;
    return end;
  }

  /** What a heading may stand over: its cell in a grid, the rule just below it, or its share of the columns. */
  #extentsOf(piece: Piece, tier: Tier, below: Piece[]): Column[] {
    const { across, down } = this.#rules;
    const centre = centreOf(piece);
    if (this.#gridded) {
      const walls = down.filter(({ top, bottom }) => top < middleOf(piece) && bottom > middleOf(piece)).map(centreOf);
      const left = Math.max(firstOf(this.columns).left, ...walls.filter((x) => x < centre));
      return [{ left, right: Math.min(lastOf(this.columns).right, ...walls.filter((x) => x > centre)) }];
    }
    if (below.length === 0) return [];
    const isCentred = (box: Column): boolean =>
      Math.abs(centreOf(box) - centre) < Math.max(piece.size * 1.5, widthOf(box) * 0.08);
    const floor = Math.min(piece.y + piece.size * 1.2, ...below.map(({ y }) => y));
    const underline = across.find(
      (rule) => rule.top > piece.y && rule.top < floor && overlapOf(rule, piece) > widthOf(piece) / 2,
    );
    const extents: Column[] = [];
    if (underline && widthOf(underline) > widthOf(piece) + piece.size) {
      const reach = Math.min(centre - underline.left, underline.right - centre);
      const isOwn = isCentred(underline) || piece.left - underline.left < piece.size / 2;
      extents.push(isOwn ? underline : { left: centre - reach, right: centre + reach });
    }
    const next = below.find((it) => overlapOf(it, piece) > 0);
    if (next && !underline && next.last > next.first && isCentred(next))
      extents.push(this.#over(next.first, next.last));
    const values = valuesOf(tier);
    const each = (this.columns.length - 1) / values.length;
    const from = 1 + values.indexOf(piece) * each;
    const startsOwnHeading = piece.first === piece.last && !underline && !piece.text.includes(' ');
    if (Number.isInteger(each) && below.length > values.length && (!startsOwnHeading || tier === this.tiers[0])) {
      extents.push(...[this.#over(from, from + each - 1)].filter(isCentred));
    }
    return extents;
  }

  #over(first: number, last: number): Column {
    return { left: (this.columns[first] as Column).left, right: (this.columns[last] as Column).right };
  }

  #widen(tier: Tier, below: Piece[]): void {
    for (const piece of valuesOf(tier)) {
      for (const extent of this.#extentsOf(piece, tier, below)) {
        const inside = (column: Column): boolean => overlapOf(column, extent) > widthOf(column) * 0.5;
        const [first, last] = [this.columns.findIndex(inside), this.columns.findLastIndex(inside)];
        if (first < 1 || tier.pieces.some((it) => it !== piece && overlapOf(it, extent) > 1)) continue;
        Object.assign(piece, { first, last });
        break;
      }
    }
  }

  /** Lines that stand over the same columns are one heading. A heading over several is repeated in each. */
  #header(tiers: Tier[]): Row[] {
    type Heading = { top: Piece; lines: string[]; level: number };
    for (const [i, tier] of [...tiers.entries()].reverse()) this.#widen(tier, tiers.slice(i + 1).flatMap(valuesOf));
    const rows: Row[] = [];
    const highest: (Heading | undefined)[] = [];
    for (const piece of tiers.flatMap(({ pieces }) => pieces).reverse()) {
      const { first, last } = piece;
      const below = highest.slice(first, last + 1).filter((heading) => heading !== undefined);
      const [next] = below;
      const same = next && below.every(({ top }) => top.first === first && top.last === last);
      if (same && (first === last || !this.#ruledColumns(piece, next.top)[first])) {
        next.lines.unshift(piece.text);
        next.top = piece;
        continue;
      }
      const heading = { top: piece, lines: [piece.text], level: Math.max(-1, ...below.map(({ level }) => level)) + 1 };
      const row = rows[heading.level] ?? this.columns.map(() => []);
      rows[heading.level] = row;
      for (let c = first; c <= last; c++) {
        highest[c] = heading;
        if (c === first || (first > 0 && heading.level > 0)) row[c] = heading.lines;
      }
    }
    return rows.reverse();
  }

  /** Whether the next word would not have fitted after this line of a cell. */
  #isFull(above: Piece, below: Piece): boolean {
    const word = ((below.text.search(/\s|$/) + 1) * widthOf(below)) / below.text.length;
    const room = widthOf(this.#filled[above.first] ?? above);
    return above.text.includes(' ') && widthOf(above) + word > room - above.size;
  }

  /** Whether a line goes on with the row above, where no rule says. `step` is the usual distance between rows. */
  #continues(tier: Tier, row: Tier[], step: number): boolean {
    const above = lastOf(row);
    const pieces = row.flatMap((it) => it.pieces);
    const over = (piece: Piece): Piece | undefined => pieces.findLast(({ first }) => first === piece.first);
    const clash = (piece: Piece): boolean => isAmount(piece.text) && isFigure(over(piece)?.text ?? '');
    const distance = tier.y - above.y;
    if (tier.pieces.some(clash) || distance > tier.size * 1.75) return false;
    if (distance < tier.size * 0.85) return true;
    const [label, labelAbove] = [labelOf(tier), pieces.findLast(({ first }) => first === 0)];
    const wraps = (piece: Piece, before = over(piece)): boolean =>
      before !== undefined &&
      before.bold === piece.bold &&
      !before.text.endsWith(':') &&
      (UNFINISHED.test(before.text) ||
        (startsInLowerCase(piece.text) && (!startsInLowerCase(firstOf(pieces).text) || this.#isFull(before, piece))));
    const tight = distance < step * 0.85;
    const next = (this.tiers[this.tiers.indexOf(tier) + 1]?.y ?? Infinity) - tier.y;
    if (row.every((it) => valuesOf(it).length === 0)) {
      if (!label || !labelAbove) return !label;
      const full = this.#isFull(labelAbove, label) && labelAbove.bold === label.bold && !labelAbove.text.endsWith(':');
      return wraps(label) || (full && widthOf(labelAbove) > label.size * 12);
    }
    if (label && valuesOf(tier).length > 0) return !hasAmounts(tier) && (tight || tier.pieces.every((it) => wraps(it)));
    if (label)
      return (
        wraps(label) || (tight && distance < next * 0.9 && !label.text.endsWith(':') && label.bold === labelAbove?.bold)
      );
    return (
      !hasAmounts(tier) &&
      tier.pieces.every((it) => tight || wraps(it) || this.#isFull(over(it) ?? it, it) || /^\(/.test(it.text))
    );
  }

  #rows(tiers: Tier[]): Tier[][] {
    const bands = groupsOf(tiers, (tier, band) => this.#ruledColumns(lastOf(band), tier).some(Boolean));
    const full = tiers.filter((tier) => labelOf(tier) && valuesOf(tier).length > 0);
    const steps = full.flatMap((tier) => {
      const above = tiers[tiers.indexOf(tier) - 1];
      return above ? [tier.y - above.y] : [];
    });
    const holdsOneRow = (band: Tier[]): boolean => {
      const amounts = band.filter(hasAmounts);
      return amounts.length <= 1 || (amounts.filter(labelOf).length <= 1 && amounts.length === 2 && band.length > 2);
    };
    const ruledByRow =
      bands.length >= (this.#gridded ? 2 : 3) &&
      shareOf(bands, holdsOneRow) > 0.7 &&
      shareOf(
        bands.slice(1),
        (band, i) => this.#ruledColumns(lastOf(bands[i] as Tier[]), firstOf(band))[0] === true || this.#gridded,
      ) > 0.7;
    const startsSection = (band: Tier[]): boolean =>
      !this.#gridded && band.length > 1 && valuesOf(firstOf(band)).length === 0;
    return bands.flatMap((band) =>
      ruledByRow && holdsOneRow(band) && !startsSection(band)
        ? groupsOf(band, (tier, row) => full.includes(tier) && tier.y - lastOf(row).y > tier.size * 1.9)
        : groupsOf(band, (tier, row) => !this.#continues(tier, row, median(steps))),
    );
  }

  /** A cell that no rule parts from the one above, while rules part its neighbours, is tall. Its label is repeated. */
  #joinTallCells(rows: Row[], tiers: Tier[][]): void {
    if (!this.#gridded) return;
    const parted = tiers.map((row, i) =>
      i > 0 ? this.#ruledColumns(lastOf(tiers[i - 1] as Tier[]), firstOf(row)) : [],
    );
    for (const c of this.columns.keys()) {
      for (const tall of groupsOf(rows, (_row, _tall, i) => parted[i]?.[c] === true || !parted[i]?.includes(true))) {
        const texts = tall.flatMap((row) => row[c] ?? []);
        const oneText =
          texts.slice(1).every(startsInLowerCase) ||
          (tall.length < rows.length && !texts.some(isFigure) && tall.some((row) => row[c]?.length === 0));
        if (tall.length > 1 && oneText)
          for (const [i, row] of tall.entries()) row[c] = i === 0 || !texts.some(isAmount) ? texts : [];
      }
    }
  }

  table(): Table {
    const length = this.#headerLength();
    const tiers = this.#rows(this.tiers.slice(length));
    const rows = tiers.map((row) => {
      const cells: Row = this.columns.map(() => []);
      for (const { first, text } of row.flatMap(({ pieces }) => pieces)) cells[first]?.push(text);
      return cells;
    });
    this.#joinTallCells(rows, tiers);
    const isUnit = ({ pieces }: Tier): boolean =>
      pieces.length === 1 && firstOf(pieces).last > firstOf(pieces).first && /^\(.*\)$/.test(firstOf(pieces).text);
    const headings = this.tiers.slice(0, length);
    const header = this.#header(headings.filter((tier) => !isUnit(tier)));
    const all = [...header.slice(-1), ...rows];
    const used = (_: unknown, c: number): boolean =>
      all.some((row) => row[c]?.length) ||
      header.some((row) => row[c]?.length && row[c] !== row[c - 1] && row[c] !== row[c + 1]);
    return {
      kind: 'table',
      units: headings.filter(isUnit).map(({ pieces }) => firstOf(pieces).text),
      header: header.map((row) => row.filter(used)),
      rows: rows.map((row) => row.filter(used)).filter((row) => row.some((cell) => cell.length > 0)),
      columns: this.columns.filter(used),
      headed:
        this.tiers.slice(0, length).some(({ pieces }) => pieces.every(({ bold }) => bold)) ||
        this.tiers.slice(length, length + 2).some(hasAmounts),
      size: median(this.tiers.map(({ size }) => size)),
    };
  }
}

export const tableOf = (lines: Line[], columns: Column[], rules: Rules, gridded = false): Table =>
  new Layout(lines, columns, rules, gridded).table();
