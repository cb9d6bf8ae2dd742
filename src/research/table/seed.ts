// table = [find the rows] → a search for each cell → fill and check → other words for the empty cells → fill and check
// It wraps the seed of the run's task, and takes the places of the planner, the assessor and the writer.
import { isUrl } from '../../domain/filters.ts';
import type { Plan, SubQuestion } from '../../domain/plan.ts';
import type { PlannedSearch } from '../../domain/run.ts';
import { MOST_ROWS } from '../../domain/table.ts';
import type { Reach } from '../analysts/analyst.ts';
import type { Wording } from '../analysts/clerk.ts';
import { type Gathered, type Planned, plainPlan, schedule } from '../plan.ts';
import { type Ports, unlessLost } from '../ports.ts';
import type { Seed, Sown } from '../seeds/seed.ts';
import { type NewRow, rowsOf, withRows } from './cells.ts';
import { createFiller, type FilledCell } from './fill.ts';
import { documentRows, foundRows, mentions } from './rows.ts';
import { cellSearches } from './searches.ts';
import { tableReport } from './write.ts';

/** A column has two wordings. */
const MOST_ROUNDS_OF_CELLS = 2;
const AS_TYPED: Wording = { topic: '', keywords: [], rowQueries: [] };

/** Words alone cannot tell that a question is answered, so with no model `partial` is the most. */
function ruledOn(question: SubQuestion, cell: FilledCell | undefined, isJudged: boolean): SubQuestion {
  if (!cell) return question;
  const findingIds = cell.sides.flatMap(({ findings }) => findings.map(({ id }) => id));
  return { ...question, findingIds, status: findingIds.length === 0 ? 'open' : isJudged ? 'answered' : 'partial' };
}

export function asTable(ports: Ports, seed: Seed, columns: string[]): Seed {
  const { analyst, journal, run, documentIds, context, earlier } = ports;
  const { clerk } = analyst;
  const { rows: given, from, search } = run.request;
  const hasDocuments = documentIds.length > 0 || from.some(isUrl);
  const rowsAre = given ? 'given' : hasDocuments ? 'documents' : 'found';
  const reaches: Reach[] = [];
  if (seed.reaches.includes('web') && rowsAre !== 'documents') reaches.push('web');
  // A seed with no breadth brings its own searches.
  if (seed.breadth > 0 && (hasDocuments || search.includes('knowledge'))) reaches.push('local');
  const fill = createFiller(ports);

  const wording = (): Promise<Wording> =>
    journal
      .step('wording', async () => {
        return (
          clerk?.word({ columns, rows: given ?? [], rowSearches: rowsAre === 'found' ? seed.breadth : 0 }) ?? AS_TYPED
        );
      })
      .catch(
        unlessLost(ports, (error) => {
          context.log.warn({ reason: error.message }, 'the columns are searched for as they were typed');
          return AS_TYPED;
        }),
      );

  /** Documents can come late: with a refresh, or when a page that could not be read is tried again. */
  async function withKnownRows(plan: Plan): Promise<Plan> {
    const known = rowsOf(plan);
    const unknown = (given ?? []).filter((name) => !known.some(({ row }) => row === name));
    const rows: NewRow[] = rowsAre === 'documents' ? await documentRows(ports, known) : unknown.map((row) => ({ row }));
    return withRows(plan, rows, columns);
  }

  async function sow(): Promise<Sown> {
    const sown = await seed.sow();
    if (sown.plan && reaches.length === 0) return sown;
    const words = await wording();
    const { questions, ...rest } = plainPlan(run.request.query);
    const plan = await withKnownRows({
      ...rest,
      questions: rowsAre === 'found' ? questions : [],
      language: words.language,
    });
    // What an earlier run found is filled in first, and only the cells that it leaves are searched for.
    const searches = await cellSearches(ports, {
      rows: rowsOf(plan),
      isOpen: () => !sown.suffices,
      reaches,
      wording: words,
      earlier: [],
    });
    for (const reach of rowsAre === 'found' ? reaches : []) {
      const leads = [...words.rowQueries, run.request.query].map((query) => ({ query, questionId: 1 }));
      searches.push(...schedule(leads, { reach, count: seed.breadth, questions }, { earlier: [], beside: searches }));
    }
    return { ...sown, plan, searches };
  }

  /** The plan's one sub-question so far asks for the rows, and the findings that name them answer it. */
  async function withFoundRows({ plan, findings, searches }: Gathered): Promise<Plan> {
    const rows = clerk ? await foundRows(ports, clerk, { findings, searches }) : [];
    const findingIds = findings.filter((finding) => rows.some(({ row }) => mentions(finding, row))).map(({ id }) => id);
    const status = rows.length > 0 ? ('answered' as const) : ('open' as const);
    return withRows(
      { ...plan, questions: plan.questions.map((one) => ({ ...one, status, findingIds })) },
      rows,
      columns,
    );
  }

  async function assess(gathered: Gathered, goesOn: boolean): Promise<Planned> {
    const findsRows = goesOn && rowsAre === 'found' && rowsOf(gathered.plan).length === 0;
    const plan = await (findsRows ? withFoundRows(gathered) : withKnownRows(gathered.plan));
    const rows = findsRows ? [] : await fill({ ...gathered, plan });
    const cells = new Map(rows.flatMap((row) => row.cells).map((cell) => [cell.question.id, cell]));
    const searches: PlannedSearch[] = goesOn
      ? await cellSearches(ports, {
          ...{ rows: rowsOf(plan), reaches, wording: await wording(), earlier: gathered.searches },
          isOpen: ({ id }) => (cells.get(id)?.status ?? 'not-found') === 'not-found',
        })
      : [];
    const questions = plan.questions.map((question) => ruledOn(question, cells.get(question.id), Boolean(clerk)));
    return { plan: { ...plan, questions, round: plan.round + (searches.length > 0 ? 1 : 0) }, searches };
  }

  return {
    ...seed,
    reaches,
    rounds: Math.min(seed.rounds, clerk ? MOST_ROUNDS_OF_CELLS : 1) + (rowsAre === 'found' || earlier ? 1 : 0),
    mostSearches: (given?.length ?? (documentIds.length || MOST_ROWS)) * columns.length,
    sow,
    assess: (_ports, gathered, { searchCount }) => assess(gathered, searchCount > 0),
    async write({ plan, searches, findings }, labels) {
      await journal.setPhase('writing');
      const rows = await fill({ plan: await withKnownRows(plan), searches, findings });
      return tableReport(ports, rows, findings, await labels);
    },
  };
}
