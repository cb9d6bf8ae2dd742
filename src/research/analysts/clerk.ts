import type { Scalar, Shape } from '../../domain/data-shape.ts';
import type { Citable } from '../findings.ts';

/** A proposed value of a cell or a field. It cites `citables[id - 1]` of its request. */
export interface Value {
  /** In data, the way to it. In a row, its column's name. */
  path: (string | number)[];
  value: Scalar;
  ids: number[];
  /** What it is said of, and what it is said to be, in words for the judge. */
  subject: string;
  property: string;
}

export interface FillRequest {
  citables: Citable[];
  /** What was wrong with the last proposal, if this is the second. */
  faults: string[];
}

/** How to search for a table's cells. It is worded from the user's own words alone, so it may go to the web. */
export interface Wording {
  language?: string;
  /** What a row's name needs beside it to be understood by a search engine. */
  topic: string;
  /** For each column: the words to try first, then those to try if they find nothing. */
  keywords: string[][];
  /** For pages that list the rows. */
  rowQueries: string[];
}

/** The thinking in filling a table or a schema. Like an analyst, it only proposes. */
export interface Clerk {
  word(request: { columns: string[]; rows: string[]; rowSearches: number }): Promise<Wording>;
  nameRows(request: Pick<FillRequest, 'citables'>): Promise<string[]>;
  /** Several values for one column are a conflict between sources. */
  fillRow(request: FillRequest & { row: string; isDocument: boolean; columns: string[] }): Promise<Value[]>;
  fillData(request: FillRequest & { shape: Shape }): Promise<Value[]>;
}
