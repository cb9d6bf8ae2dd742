import type { WebPage } from '../support/doubles/web.ts';

export const page = (url: string, markdown: string, more: Partial<WebPage> = {}): WebPage => ({
  url,
  title: 'Skerry Sound tidal array',
  markdown,
  ...more,
});

/** The id under which a prompt shows the sentence or finding that has these words. */
export function idOf({ input }: { input: string }, words: string): number {
  const line = input.split('\n').find((one) => /^\[F?\d+\] /.test(one) && one.includes(words));
  if (!line) throw new Error(`The prompt does not show "${words}"`);
  return Number(/\d+/.exec(line)?.[0]);
}

export const bodyOf = (report: string): string => report.replace(/^\[\^\d+\]:.*$|^## Sources[\s\S]*/gm, '');
export const codesOf = ({ warnings }: { warnings: { code: string }[] }): string[] => warnings.map(({ code }) => code);
