// Citation.js ships no types. Its plugins register themselves on import.
declare module '@citation-js/core' {
  export const plugins: {
    config: { get(plugin: '@bibtex'): { format: { asciiOnly: boolean } } };
    input: { chain(text: string, options: { forceType: string }): Record<string, unknown>[] };
    output: { format(format: 'bibtex' | 'ris', items: object[]): string };
  };
}
declare module '@citation-js/plugin-bibtex';
declare module '@citation-js/plugin-ris';
