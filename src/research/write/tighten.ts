// A point that two sections make is gathered in one. Whole paragraphs are rewritten, so that they still read on.
import type { Report, Statement } from '../../domain/report.ts';
import { paragraphsOf, replaceStatements, statementsOf } from '../../report/structure.ts';
import { plainText } from '../../text/text.ts';
import type { DraftPart, Repeat } from '../analysts/analyst.ts';

/** The sound paragraphs and list items that mention a repeat. Tables stay as they are. */
export function paragraphsWith(repeats: Repeat[], report: Report, isSound: (one: Statement) => boolean): DraftPart[] {
  const mentioned = new Set(repeats.flatMap(mentionsOf));
  return report.sections.flatMap(({ heading, blocks }) =>
    blocks
      .flatMap(paragraphsOf)
      .filter((statements) => statements.every(isSound) && statements.some((one) => mentioned.has(one)))
      .map((statements) => ({ heading: plainText(heading.text), statements })),
  );
}

const mentionsOf = ({ mentions }: Repeat): Statement[] => mentions.flatMap(({ statements }) => statements);

const inSections = ({ sections }: Report): Statement[] =>
  sections.flatMap(({ blocks }) => blocks.flatMap(statementsOf));

const isSame = (a: Statement, b: Statement): boolean => a.text === b.text && a.ids.join() === b.ids.join();

/** As far as code can tell: a cited point stands while its quote is cited, and any other unless it is `deleted`. */
function losesPoint(before: Report, after: Report, repeats: Repeat[], deleted: Set<Statement>): boolean {
  const stood = inSections(before);
  const left = inSections(after);
  const stillCited = new Set(left.flatMap(({ ids }) => ids));
  const stands = (one: Statement): boolean =>
    one.ids.length > 0 ? one.ids.some((id) => stillCited.has(id)) : !deleted.has(one);
  const repeated = repeats.map((repeat) => mentionsOf(repeat).filter((one) => stood.includes(one)));
  // Reasoning that is gone may have moved into new sentences, if there are any.
  const hasNew = left.some((one) => !stood.includes(one));
  const mentioned = new Set(repeated.flat());
  const madeOnce = stood.filter((one) => !mentioned.has(one) && (one.ids.length > 0 || !hasNew));
  return repeated.some((mentions) => mentions.length > 0 && !mentions.some(stands)) || !madeOnce.every(stands);
}

/** The report with its paragraphs rewritten, or nothing if that loses a point. An unchanged sentence keeps its identity. */
export function tightened(
  report: Report,
  { repeats, paragraphs }: { repeats: Repeat[]; paragraphs: DraftPart[] },
  rewrites: (Statement[] | undefined)[],
): Report | undefined {
  const replacements = new Map<Statement, Statement[]>();
  const deleted = new Set<Statement>();
  for (const [at, { statements }] of paragraphs.entries()) {
    const rewrite = rewrites[at]?.map((one) => statements.find((old) => isSame(old, one)) ?? one);
    if (!rewrite) continue;
    for (const [index, old] of statements.entries()) {
      replacements.set(old, index === 0 ? rewrite : []);
      if (rewrite.length === 0) deleted.add(old);
    }
  }
  const tight = replaceStatements(report, (one) => replacements.get(one) ?? [one]);
  return losesPoint(report, tight, repeats, deleted) ? undefined : tight;
}
