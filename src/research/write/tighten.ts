// A point that two sections make is gathered in one. Whole paragraphs are rewritten, so that they still read on.
import type { Block, Report, Statement } from '../../domain/report.ts';
import { replaceStatements } from '../../report/structure.ts';
import { plainText } from '../../text/text.ts';
import type { DraftPart, Repeat } from '../analysts/analyst.ts';

function paragraphsOf(block: Block): Statement[][] {
  if (block.kind === 'list') return block.items.map(({ statements }) => statements);
  return block.kind === 'paragraph' ? [block.statements] : [];
}

/** Each run of sound sentences, within one paragraph or list item, that mentions a repeat. Tables stay as they are. */
export function paragraphsWith(repeats: Repeat[], report: Report, isSound: (one: Statement) => boolean): DraftPart[] {
  const mentioned = new Set(repeats.flatMap(({ mentions }) => mentions.flatMap(({ statements }) => statements)));
  return report.sections.flatMap(({ heading, blocks }) =>
    blocks
      .flatMap(paragraphsOf)
      .flatMap((statements) => {
        const runs: Statement[][] = [[]];
        for (const one of statements) {
          if (isSound(one)) runs.at(-1)?.push(one);
          else runs.push([]);
        }
        return runs.filter((run) => run.some((one) => mentioned.has(one)));
      })
      .map((statements) => ({ heading: plainText(heading.text), statements })),
  );
}

const isSame = (a: Statement, b: Statement): boolean => a.text === b.text && a.ids.join() === b.ids.join();

export interface Tightened {
  report: Report;
  /** The statements that the rewriting brought in. The others keep their rulings. */
  added: Statement[];
}

/** The report with its paragraphs rewritten, unless that leaves some point nowhere. */
export function tightened(
  report: Report,
  { repeats, paragraphs }: { repeats: Repeat[]; paragraphs: DraftPart[] },
  rewrites: (Statement[] | undefined)[],
): Tightened {
  const replacements = new Map<Statement, Statement[]>();
  const deleted = new Set<Statement>();
  const added: Statement[] = [];
  for (const [at, { statements }] of paragraphs.entries()) {
    const rewrite = rewrites[at]?.map((one) => statements.find((old) => isSame(old, one)) ?? one);
    if (!rewrite) continue;
    added.push(...rewrite.filter((one) => !statements.includes(one)));
    for (const [index, old] of statements.entries()) {
      replacements.set(old, index === 0 ? rewrite : []);
      if (rewrite.length === 0) deleted.add(old);
    }
  }
  const isLost = ({ mentions }: Repeat): boolean =>
    mentions.every(({ statements }) => statements.every((one) => deleted.has(one)));
  if (repeats.some(isLost)) return { report, added: [] };
  return { report: replaceStatements(report, (one) => replacements.get(one) ?? [one]), added };
}
