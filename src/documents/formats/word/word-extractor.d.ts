declare module 'word-extractor' {
  type Part = (options: { filterUnicode: boolean }) => string;

  export default class WordExtractor {
    extract(
      file: Buffer,
    ): Promise<Record<'getHeaders' | 'getBody' | 'getTextboxes' | 'getFootnotes' | 'getEndnotes', Part>>;
  }
}
