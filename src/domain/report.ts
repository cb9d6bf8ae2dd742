// A report as data. Markdown, and from it the web page and the exports, are renderings of this.

/** A sentence, a table's cell or a heading: the unit that is checked, mended or dropped. */
export interface Statement {
  /** Inline Markdown that is safe to print: text, emphasis and code, and nothing else. */
  text: string;
  /** The findings that it rests on. With none, it is the writer's own reasoning. */
  ids: number[];
}

export interface ListItem {
  /** 0 for an item of the outermost list. */
  level: number;
  numbered: boolean;
  statements: Statement[];
}

export type Block =
  | { kind: 'paragraph'; statements: Statement[] }
  | { kind: 'subheading'; heading: Statement }
  | { kind: 'list'; items: ListItem[] }
  /** The first row is the header. */
  | { kind: 'table'; rows: Statement[][] }
  /** With no ids, no source holds it. */
  | { kind: 'code'; language: string; code: string; ids: number[] }
  /** Findings as their sources word them. `withTopics` names the heading that each stands under. */
  | { kind: 'quotes'; ids: number[]; withTopics: boolean };

export interface Section {
  /** Empty text if the heading failed its check. */
  heading: Statement;
  blocks: Block[];
}

export interface Report {
  /** With empty text, the question serves. */
  title: Statement;
  summary: Block[];
  sections: Section[];
  relatedQuestions: Statement[];
}
