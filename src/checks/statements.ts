// The one checker, for a run's claims and prose and for audits. Code vetoes what is certain, and hints at the rest.
import { type Calculation, workOut } from './figures/arithmetic.ts';
import { figuresGivenBy } from './figures/given.ts';
import { accountForFigures } from './figures/veto.ts';
import type { Case, Judge } from './judge.ts';
import type { Quoted } from './judge-prompt.ts';
import { isLifted, isVerbatim } from './verbatim.ts';
import { read } from './wording.ts';

export type { Calculation, Quoted };

export interface Statement {
  /** Plain text, without citation markers. */
  text: string;
  /** Empty for the writer's own reasoning, a heading or a related question. */
  cited: Quoted[];
  /** The paragraph that it stands in, or its table's header and row, as two lines with pipes. */
  paragraph?: string;
  /** Those that the statement does not use are ignored. */
  calculations?: Calculation[];
}

export type Ruling =
  | { passed: true; support: 'verbatim' | 'judged' | 'matched' | 'reasoning'; hints: string[] }
  | { passed: false; reason: string };

export interface CheckOptions {
  question: string;
  judge: Judge | null;
  /** What the report's cited statements say. An uncited one may restate them, or reason from them. */
  background?: string[];
  /** Takes the error of a call to the judge, or throws it on. That call's statements are then ruled on by code alone. */
  onLost?(error: unknown): void;
}

/** What code makes of a statement. */
export interface Examination {
  verbatim: boolean;
  /** Why it certainly fails. */
  veto?: string;
  /** Its words are a piece of a sentence that it cites. */
  lifted: boolean;
  /** The statement as the judge gets it. */
  open: Case;
}

const LINK = /(?:https?:\/\/|\bwww\.)[^\s<>]*[^\s<>.,;:!?)”"'/]/gi;
export const LIFTED = 'It is only part of a sentence of the source, and the rest may deny or limit it.';

const headerOf = (paragraph = ''): string | undefined => /^(.*\|.*)\n/.exec(paragraph)?.[1];

export function examine({ text, cited, paragraph, calculations = [] }: Statement, question: string): Examination {
  const open: Case = { text, cited, paragraph, hints: [], arithmetic: [] };
  const plain: Examination = { verbatim: false, lifted: false, open };
  if (cited.some(({ quote }) => isVerbatim(text, quote))) return { ...plain, verbatim: true };
  const given = [question, ...cited.flatMap(({ quote, context }) => [quote, context])];
  const link = text.match(LINK)?.find((address) => !given.some((source) => source.includes(address)));
  if (link) return { ...plain, veto: 'It holds a link that its sources do not give.' };

  const statement = read(text);
  const hasFigures = statement.figures.length > 0;
  const workings = hasFigures ? calculations.map(workOut) : [];
  if (cited.length === 0) {
    const isUsed = (result: number): boolean => statement.figures.some(({ values }) => values.includes(result));
    const used = workings.filter(({ results }) => results.some(isUsed));
    const hints = used.flatMap(({ error }) => error ?? []);
    const arithmetic = [...new Set(used.flatMap(({ error, shown }) => (error ? [] : shown)))];
    return { ...plain, open: { ...open, hints, arithmetic } };
  }

  const header = headerOf(paragraph);
  const givens = hasFigures
    ? [...cited.flatMap(({ quote, context }) => figuresGivenBy(quote, context)), ...figuresGivenBy(question)]
    : [];
  const { veto, computed, derived } = accountForFigures(statement, { givens, header, workings });
  // A cell is meant to be a few of the source's words.
  const lifted = header === undefined && cited.some(({ quote }) => !quote.includes('|') && isLifted(text, quote));
  const worked = derived.map((figure) => `"${figure.text}"`).join(', ');
  const hints = [
    ...(lifted ? [LIFTED] : []),
    ...(worked ? [`The source does not give ${worked} as such: work it out.`] : []),
  ];
  const arithmetic = [...new Set(computed.map(({ shown }) => shown))];
  return { verbatim: false, veto, lifted, open: { ...open, hints, arithmetic } };
}

function rulingOfCode({ verbatim, veto, open: { cited, hints } }: Examination): Ruling {
  if (veto) return { passed: false, reason: veto };
  return { passed: true, support: verbatim ? 'verbatim' : cited.length > 0 ? 'matched' : 'reasoning', hints };
}

/** Code alone. `verbatim` and a failure are final; `matched` and `reasoning` are still to be judged. */
export const screen = (statement: Statement, question: string): Ruling => rulingOfCode(examine(statement, question));

/** A ruling for each statement, in order. With no judge none is above `matched`. The judge's errors propagate. */
export async function checkStatements(statements: Statement[], options: CheckOptions): Promise<Ruling[]> {
  const { question, judge, background = [], onLost } = options;
  const examinations = statements.map((statement) => examine(statement, question));
  // A cell also claims that its words belong to its row and column, which no quote can say word for word.
  const isCopyEnough = ({ paragraph, cited }: Case): boolean =>
    !headerOf(paragraph) && !cited.some(({ isUnpicked }) => isUnpicked);
  const cases = examinations.flatMap(({ verbatim, veto, open }) =>
    veto || (verbatim && isCopyEnough(open)) ? [] : open,
  );
  const opinions = judge ? await judge.rule(cases, { question, background, onLost }) : [];
  const opinionOn = new Map(cases.map((open, at) => [open, opinions[at]]));
  return examinations.map((examination): Ruling => {
    const { open, lifted, veto } = examination;
    const opinion = opinionOn.get(open);
    if (!opinion) return lifted && !veto ? { passed: false, reason: LIFTED } : rulingOfCode(examination);
    if (opinion.verdict !== 'supported') return { passed: false, reason: opinion.reason };
    return { passed: true, support: open.cited.length > 0 ? 'judged' : 'reasoning', hints: open.hints };
  });
}
