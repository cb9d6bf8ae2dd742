// The one checker, for a run's claims and prose and for audits. Code vetoes what is certain, and hints at the rest.
import { type Calculation, workOut } from './figures/arithmetic.ts';
import { figuresGivenBy } from './figures/given.ts';
import { accountForFigures } from './figures/veto.ts';
import { hintsFor } from './hints.ts';
import type { Judge } from './judge.ts';
import type { Case, ModelJudge } from './model-judge.ts';
import { isLifted, isVerbatim } from './verbatim.ts';
import { read } from './wording.ts';

export type { Calculation };

export interface Quoted {
  quote: string;
  /** As `contextOf` gives it. */
  context: string;
}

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
}

/** What code makes of a statement: a ruling that is final, or a case for the judge. */
export type Examination = { settled: Ruling } | { open: Case; lifted: boolean };

const LINK = /(?:https?:\/\/|\bwww\.)[^\s<>]*[^\s<>.,;:!?)”"'/]/gi;
export const LIFTED = 'It is only part of a sentence of the source, and the rest may deny or limit it.';

const headerOf = (paragraph = ''): string | undefined => /^(.*\|.*)\n/.exec(paragraph)?.[1];

export function examine({ text, cited, paragraph, calculations = [] }: Statement, question: string): Examination {
  if (cited.some(({ quote }) => isVerbatim(text, quote))) {
    return { settled: { passed: true, support: 'verbatim', hints: [] } };
  }
  const given = [question, ...cited.flatMap(({ quote, context }) => [quote, context])];
  const link = text.match(LINK)?.find((address) => !given.some((source) => source.includes(address)));
  if (link) return { settled: { passed: false, reason: 'It holds a link that its sources do not give.' } };

  const statement = read(text);
  const workings = statement.figures.length > 0 ? calculations.map(workOut) : [];
  if (cited.length === 0) {
    const isUsed = (result: number): boolean => statement.figures.some(({ values }) => values.includes(result));
    const hints = workings.flatMap(({ error, results }) => (error && results.some(isUsed) ? error : []));
    return { open: { text, cited, paragraph, hints, arithmetic: [] }, lifted: false };
  }

  const header = headerOf(paragraph);
  const givens =
    statement.figures.length > 0
      ? [...cited.flatMap(({ quote, context }) => figuresGivenBy(quote, context)), ...figuresGivenBy(question)]
      : [];
  const { veto, computed } = accountForFigures(statement, { givens, header, workings });
  if (veto) return { settled: { passed: false, reason: veto } };

  // A cell is meant to be a few of the source's words.
  const lifted = header === undefined && cited.some(({ quote }) => !quote.includes('|') && isLifted(text, quote));
  const hints = hintsFor(statement, cited, { question, header, computed: [...computed.keys()] });
  const arithmetic = [...new Set([...computed.values()].map(({ shown }) => shown))];
  return { open: { text, cited, paragraph, hints: lifted ? [LIFTED, ...hints] : hints, arithmetic }, lifted };
}

const unjudged = ({ cited, hints }: Case): Ruling => ({
  passed: true,
  support: cited.length > 0 ? 'matched' : 'reasoning',
  hints,
});

/** Code alone. `verbatim` and a failure are final; `matched` and `reasoning` are still to be judged. */
export function screen(statement: Statement, question: string): Ruling {
  const examination = examine(statement, question);
  return 'settled' in examination ? examination.settled : unjudged(examination.open);
}

/** A ruling for each statement, in order. With no judge none is above `matched`. The judge's errors propagate. */
export async function checkStatements(statements: Statement[], options: CheckOptions): Promise<Ruling[]> {
  const { question, judge, background = [] } = options;
  const examinations = statements.map((statement) => examine(statement, question));
  const cases = examinations.flatMap((examination) => ('open' in examination ? examination.open : []));
  const opinions = judge ? await (judge as ModelJudge).rule(cases, { question, background }) : [];
  const opinionOn = new Map(cases.map((open, at) => [open, opinions[at]]));
  return examinations.map((examination): Ruling => {
    if ('settled' in examination) return examination.settled;
    const { open, lifted } = examination;
    const opinion = opinionOn.get(open);
    if (!opinion) return lifted ? { passed: false, reason: LIFTED } : unjudged(open);
    if (opinion.verdict !== 'supported') return { passed: false, reason: opinion.reason };
    return { passed: true, support: open.cited.length > 0 ? 'judged' : 'reasoning', hints: open.hints };
  });
}
