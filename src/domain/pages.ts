import type { Notice } from './errors.ts';
import type { Paper } from './papers.ts';

/** UTF-16 offsets into a page's text, end exclusive. */
export interface Span {
  start: number;
  end: number;
}

export interface PageSpan extends Span {
  pageId: number;
}

/** Where a reader finds a span in its document. */
export type Location = { page: number } | { line: number } | { sheet: string; row?: number } | { slide: number };

/**
 * All but `text` and `code` are Markdown, which is what HTML, word-processor files and e-mail become. A form feed ends
 * each page of `pdf`, each sheet of `sheets` and each slide of `slides`. A sheet starts with its name as a heading. The
 * first cell of a table's row is its row in `sheets`, and its line in `csv`.
 */
export type TextFormat = 'markdown' | 'text' | 'code' | 'pdf' | 'transcription' | 'sheets' | 'csv' | 'slides';

/** A document as the researcher sees it. `text` has been through `cleanText`. */
export interface Page {
  /** As it was asked for: `https:`, a local file's `file:` URL, or `attachment:NAME`. */
  url: string;
  title: string;
  text: string;
  format: TextFormat;
  publishedAt: string | null;
  /** Only its start was read. */
  partial: boolean;
  /** Set when a catalogue's record or the page's own metadata says that it is a scholarly paper. */
  paper?: Paper;
}

/** A source that was named but gave nothing keeps its place, with no text and the reason. */
export type ReadPage = Page & { error?: Notice };

/** One version of one URL. Its id and its text never change. */
export interface StoredPage extends Page {
  id: number;
  /** Of the text: copies at several URLs share it. */
  hash: string;
  /** When this text was last seen at the URL. */
  fetchedAt: string;
  /** Null for the public web. Otherwise the page is private to this owner. */
  owner: string | null;
}

export interface Image {
  mediaType: 'image/png' | 'image/jpeg' | 'image/webp' | 'image/gif';
  base64: string;
}

/** Opens each scanned page of a PDF that a model has read, so that no reader takes its text for the file's own. */
export const TRANSCRIBED = '[A model transcribed this page from a scan.]';

export const isTranscribed = ({ format, text }: Pick<Page, 'format' | 'text'>): boolean =>
  format === 'transcription' || (format === 'pdf' && text.includes(TRANSCRIBED));
