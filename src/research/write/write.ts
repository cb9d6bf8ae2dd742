// write → check → revise → check. The analyst only proposes: nothing reaches the report except through here.
import { checkStatements, type Ruling } from '../../checks/statements.ts';
import { type Notice, noticeOf } from '../../domain/errors.ts';
import type { Deliverable, Plan } from '../../domain/plan.ts';
import type { Report, Statement } from '../../domain/report.ts';
import type { Outcome } from '../../domain/result.ts';
import type { StoredSearch } from '../../domain/run.ts';
import { literal } from '../../report/inline.ts';
import { blocksIn, idsIn, renumbered, replaceStatements, uncited } from '../../report/structure.ts';
import type { Commission, Flagged, Manuscript, Repeat } from '../analysts/analyst.ts';
import type { Citable, Evidence } from '../findings.ts';
import type { Loss } from '../outcome.ts';
import { type Ports, remembered, together, unlessLost } from '../ports.ts';
import { type Checker, type CheckOptions, checkDraft, citeCode } from './check.ts';
import { citablesOf, withNeighbours } from './citables.ts';
import type { Draft } from './draft.ts';
import { paragraphsWith, tightened } from './tighten.ts';

export interface Written {
  /** Checked. It cites `citables[id - 1]`. */
  report: Report;
  citables: Citable[];
  /** The ids of sub-questions whose wording failed the check. */
  unfitQuestions: number[];
  mended: number;
  dropped: number;
  /** The form of a deliverable that is not there even after the revision. */
  lacking?: string;
  /** The writer stopped early. */
  cut: boolean;
  /** Why no judge saw the text, if none did. */
  unjudged?: Notice;
  /** Why the findings stand in place of a written text, if they do. */
  unwritten?: Notice;
  losses?: Loss[];
  /** The ids of sub-questions that are open only because their work was lost. */
  notResearched?: number[];
  /** What its reader must know first. */
  caveat?: string;
  /** Pairs of ids that disagree, if it knows better than the findings' wording tells. */
  disputes?: number[][];
  /** The result's fields that cite as the report does. `numbersOf` turns ids into those of learnings. */
  fields?(numbersOf: (ids: number[]) => number[]): Pick<Outcome, 'table' | 'data' | 'basis'>;
}

const failedIn = (rulings: Map<Statement, Ruling>): Flagged[] =>
  [...rulings].flatMap(([statement, ruling]) => (ruling.passed ? [] : { statement, reason: ruling.reason }));

function lackingIn(report: Report, { deliverables }: Plan): Deliverable[] {
  const kinds = new Set(blocksIn(report).map(({ kind }) => kind));
  return deliverables.filter(({ form }) => form !== 'prose' && !kinds.has(form));
}

/** What the user asked for, or every report needs, and code can see is not there. */
const missingFrom = (report: Report, plan: Plan): string[] => [
  ...lackingIn(report, plan).map(({ description }) => description),
  ...(report.summary.length > 0 ? [] : ['the summary']),
];

/** A lost writer costs the prose, never the findings. */
function findingsAsTheyStand({ citables }: Commission): Report {
  const ids = citables.flatMap(({ findingId }, at) => (findingId ? at + 1 : []));
  return {
    title: uncited(''),
    summary: [{ kind: 'quotes', ids, withTopics: true }],
    sections: [],
    relatedQuestions: [],
  };
}

/** Asks the judge, and falls back on code alone for the statements that it could not be asked about. */
export function checkerOf(ports: Ports, onUnjudged: (cause: Notice) => void): Checker {
  const options = { question: ports.run.request.query, judge: ports.judges.report };
  return (statements, background) => {
    let rulings: Ruling[] = [];
    return remembered(ports, 'rulings', [statements, background], async () => {
      const lost: unknown[] = [];
      const onLost = unlessLost(ports, (error) => void lost.push(error));
      rulings = await checkStatements(statements, { ...options, background, onLost });
      // Rulings with a gap are used, but not stored.
      if (lost.length > 0) throw lost[0];
      return rulings;
    }).catch(
      unlessLost(ports, (error) => {
        onUnjudged(noticeOf(error));
        return rulings;
      }),
    );
  };
}

async function repeatsIn(ports: Ports, manuscript: Manuscript): Promise<Repeat[]> {
  const repeats = await ports.analyst.findRepeats?.(manuscript).catch(
    unlessLost(ports, (error) => {
      ports.context.log.warn({ reason: error.message }, 'the draft was not read for repeats');
      return [];
    }),
  );
  return repeats ?? [];
}

/** Whether a judge saw every open statement, and none failed. */
async function passesWhole(ports: Ports, draft: Draft, options: CheckOptions): Promise<boolean> {
  let isJudged = true;
  const checker = checkerOf(ports, (cause) => {
    ports.context.log.warn({ reason: cause.message }, 'no judge saw the rewritten paragraphs, so the draft stands');
    isJudged = false;
  });
  return failedIn(await checkDraft(draft, { ...options, checker })).length === 0 && isJudged;
}

async function checkAndRevise(
  ports: Ports,
  commission: Commission,
  manuscript: Manuscript,
  citables: Citable[],
): Promise<Written> {
  const { analyst, context } = ports;
  const { plan } = commission;
  let unjudged: Notice | undefined;
  const options = {
    quoteOf: (id: number) => citables[id - 1],
    checker: checkerOf(ports, (cause) => (unjudged = cause)),
  };
  // A plan that its user wrote or approved stands as it is.
  const questions = plan.isFixed ? [] : plan.questions.map(({ text }) => uncited(literal(text)));
  const [rulings, repeats] = await together(
    checkDraft(manuscript, { ...options, besides: questions }),
    repeatsIn(ports, manuscript),
  );
  const asides = new Set([...questions, ...manuscript.report.relatedQuestions]);
  const faults = failedIn(rulings).filter(({ statement }) => !asides.has(statement));
  const paragraphs = paragraphsWith(repeats, manuscript.report, (one) => rulings.get(one)?.passed !== false);
  const missing = missingFrom(manuscript.report, plan);
  const points = repeats.map(({ point }) => point);
  context.log.debug({ statements: rulings.size, faults, repeats: points, missing }, 'checked the draft');

  const revision =
    faults.length + paragraphs.length + missing.length > 0 && !unjudged
      ? await analyst.revise?.(commission, manuscript, { faults, repeats, paragraphs, missing }).catch(
          unlessLost(ports, (error) => {
            context.log.warn({ reason: error.message }, 'no revision, so the faulty statements are dropped');
            return undefined;
          }),
        )
      : undefined;
  const replacements = new Map(faults.map(({ statement }, at) => [statement, revision?.replacements[at] ?? []]));
  const mended = replaceStatements(manuscript.report, (one) => replacements.get(one) ?? [one]);
  const whole: Report = {
    ...mended,
    summary: [...mended.summary, ...(revision?.addition?.summary ?? [])],
    sections: [...mended.sections, ...(revision?.addition?.sections ?? [])],
  };
  const calculations = [...manuscript.calculations, ...(revision?.calculations ?? [])];
  const again = await checkDraft({ report: whole, calculations }, { ...options, settled: rulings });
  const failed = new Set([...failedIn(rulings), ...failedIn(again)].map(({ statement }) => statement));
  const sound = replaceStatements(whole, (one) => (failed.has(one) ? [] : [one]));
  const tight = tightened(sound, { repeats, paragraphs }, revision?.rewrites ?? []);
  const settled = new Map([...rulings, ...again]);
  // Sound text is never lost to its rewriting. Words move between paragraphs, so all are undone or none.
  const checked =
    tight && (await passesWhole(ports, { report: tight, calculations }, { ...options, settled })) ? tight : sound;
  // An agent may act on a related question, so one that no judge saw is not offered.
  if (unjudged) checked.relatedQuestions = [];
  citeCode(
    checked,
    citables.flatMap(({ form, quote }, at) => (form === 'code' ? { id: at + 1, quote } : [])),
  );

  const dropped = [...replacements.values()].filter((words) => words.length === 0).length + failedIn(again).length;
  return {
    report: renumbered(checked, (id) => citables[id - 1] && id),
    citables,
    unfitQuestions: plan.questions.filter((_, at) => failed.has(questions[at] as Statement)).map(({ id }) => id),
    mended: Math.max(0, faults.length - dropped),
    dropped,
    lacking: lackingIn(checked, plan)[0]?.form,
    cut: manuscript.cut,
    unjudged,
  };
}

export async function writeReport(
  ports: Ports,
  { plan, isAssessed, searches }: Pick<Commission, 'plan' | 'isAssessed'> & { searches: StoredSearch[] },
  evidence: Evidence,
): Promise<Written> {
  const { analyst, journal } = ports;
  const queries = searches.filter(({ reach }) => reach === 'web' || reach === 'local').map(({ query }) => query);
  const { quotes: citables, neighbours } = withNeighbours(await citablesOf(ports, evidence));
  const commission: Commission = {
    plan,
    isAssessed,
    queries: [...new Set(queries)],
    earlierReport: ports.earlier?.report,
    citables,
  };
  const unwritten = {
    citables,
    report: findingsAsTheyStand(commission),
    unfitQuestions: [],
    mended: 0,
    dropped: 0,
    cut: false,
  };

  await journal.setPhase('writing');
  const manuscript = await analyst.write(commission).catch(unlessLost(ports, noticeOf));
  if ('code' in manuscript) return { ...unwritten, unwritten: manuscript };
  if ('digest' in manuscript) return { ...unwritten, report: manuscript.digest };
  await journal.setPhase('checking');
  const written = await checkAndRevise(ports, commission, manuscript, [...citables, ...neighbours]);
  const blocks = blocksIn(written.report);
  if (idsIn(blocks).length > 0) return written;
  // A text that cites nothing may say that the sources do not answer. The reader is then shown what they do say.
  const isWhole = blocks.length > 0 && written.dropped === 0;
  const quotes = unwritten.report.summary;
  return isWhole && plan.questions.every(({ status }) => status !== 'answered')
    ? written
    : { ...written, report: { ...written.report, summary: [...written.report.summary, ...quotes] } };
}
