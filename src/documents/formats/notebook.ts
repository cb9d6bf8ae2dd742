// A Jupyter notebook: its text, its code, and what the code printed.
import { z } from 'zod';
import type { Content, NamedDocument } from '../document.ts';
import { corrupt, partlyRead, someOf } from '../limits.ts';
import { fenced } from '../markup.ts';
import { htmlToMarkdown } from './html/read-html.ts';
import { markdownContent } from './markdown.ts';
import { textIn } from './text.ts';

const Lines = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(''))]).optional();
const Output = z.object({
  text: Lines,
  ename: z.string().optional(),
  evalue: z.string().optional(),
  data: z.looseObject({ 'text/markdown': Lines, 'text/html': Lines, 'text/plain': Lines }).default({}),
});
const Notebook = z.object({
  cells: z.array(z.object({ cell_type: z.string(), source: Lines, outputs: z.array(Output).default([]) })),
  metadata: z.object({ language_info: z.object({ name: z.string().optional() }).optional() }).optional(),
});

const isPicture = ({ data }: z.infer<typeof Output>): boolean =>
  Object.keys(data).some((type) => type.startsWith('image/'));

function outputMarkdown(output: z.infer<typeof Output>, document: NamedDocument): string {
  const { text, ename, evalue, data } = output;
  const rendered = data['text/markdown'] || htmlToMarkdown(data['text/html'] ?? '', document);
  const printed = (ename ? `${ename}: ${evalue ?? ''}` : (text ?? data['text/plain']))?.trimEnd();
  return rendered || (printed && !isPicture(output) ? fenced(printed, 'output') : '');
}

export function readNotebook(document: NamedDocument): Content {
  const parsed = Notebook.safeParse(JSON.parse(textIn(document).text));
  if (!parsed.success) throw corrupt(document.name, 'Jupyter notebook (format 4)', parsed.error);
  const { cells, metadata } = parsed.data;
  const language = metadata?.language_info?.name?.replace(/[^\w+#-]/g, '');
  const blocks = cells.flatMap(({ cell_type, source = '', outputs }) => [
    cell_type === 'markdown'
      ? source.replace(/\(data:[^()\s]*\)/g, '()').trim()
      : source.trim() && fenced(source.trimEnd(), language),
    ...outputs.map((output) => outputMarkdown(output, document)),
  ]);
  const plotted = cells.flatMap(({ outputs }, index) => (outputs.some(isPicture) ? index + 1 : []));
  return {
    ...markdownContent(blocks.filter(Boolean).join('\n\n')),
    warnings:
      plotted.length > 0
        ? [partlyRead(document.name, `has plots, which were not read, in cell ${someOf(plotted)}.`)]
        : [],
  };
}
