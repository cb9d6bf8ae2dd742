// What the words of a statement suggest is wrong with it. Honest rewordings set these rules off too, so none is a veto.
import { figureFault } from './figures/compare.ts';
import type { Figure } from './figures/find.ts';
import { nameFault } from './names.ts';
import { negationFault, overstatementFault } from './negation.ts';
import { directionFault } from './opposites.ts';
import { isForeign, type Reading, read, readEvidence } from './wording.ts';

interface Surroundings {
  question: string;
  /** Of the statement's table. */
  header?: string;
  /** The statement's figures that shown arithmetic gives. */
  computed: Figure[];
}

export function hintsFor(
  statement: Reading,
  cited: { quote: string; context: string }[],
  { question, header, computed }: Surroundings,
): string[] {
  const evidence = cited.map(readEvidence);
  const quotes = evidence.map(({ quote }) => quote);
  const asked = readEvidence({ quote: '', context: `${question}\n${header ?? ''}` });
  const sources = [...quotes, ...[...evidence, asked].map(({ context }) => context)];
  const translated = quotes.some(({ text }) => isForeign(text) !== isForeign(statement.text));
  const [only = read('')] = quotes.length === 1 ? quotes : [];
  const faults = [
    figureFault(statement, [...evidence, asked], { computed, translated, mayCount: true }),
    nameFault(statement, quotes, sources, { translated, fullerNames: true }),
    translated
      ? undefined
      : (negationFault(statement, quotes) ??
        directionFault(statement, quotes) ??
        (quotes.length === 1 ? overstatementFault(statement, only) : undefined)),
  ];
  return faults.flatMap((fault) => fault?.reason ?? []);
}
