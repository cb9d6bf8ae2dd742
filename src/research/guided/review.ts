// A calling agent's report, through the checks that our own writer's goes through. Its author does the revising.
import { type Statement as Claimed, checkStatements, LIFTED, type Ruling } from '../../checks/statements.ts';
import { type Notice, noticeOf, usageError } from '../../domain/errors.ts';
import type { Objection } from '../../domain/guided.ts';
import { hashOf } from '../../domain/hash.ts';
import type { Report, Statement } from '../../domain/report.ts';
import { emptyOutcome, type Outcome } from '../../domain/result.ts';
import { summariseUsage } from '../../domain/usage.ts';
import { composeReport } from '../../report/compose.ts';
import { filled } from '../../report/labels.ts';
import { blocksIn, idsIn, renumbered, statementsOf } from '../../report/structure.ts';
import { labelsMatching } from '../../report/translations.ts';
import { formOf } from '../../text/context.ts';
import { plainText } from '../../text/text.ts';
import { stagesOf } from '../analysts/model/stages.ts';
import { evidenceOf, numberFindings, placeKey, publicLearnings } from '../findings.ts';
import { judgesOf, unlessLost } from '../ports.ts';
import { type Checker, checkDraft, citeCode } from '../write/check.ts';
import type { Draft } from '../write/draft.ts';
import type { CallPorts } from './call.ts';
import { ID_LETTER } from './handouts.ts';
import { type Cited, citedAt, withRangesJoined } from './ranges.ts';

const LONGEST_SHOWN = 600;
const MOST_FIGURES_NAMED = 40;
const FIGURE = /\d+(?:[.,]\d+)*/g;

export interface Review {
  faults: Objection[];
  doubts: Objection[];
  /** Absent if there is any fault. */
  outcome?: Outcome;
}

async function quotesOf({ handouts, pages }: CallPorts, ids: number[]): Promise<Map<number, Cited>> {
  const sentences = ids.flatMap((id) => handouts.sentences[id - 1] ?? []).sort((a, b) => a.pageId - b.pageId);
  const held = await pages.get(sentences.map(({ pageId }) => pageId));
  const entries = sentences.flatMap(({ id, pageId, start, end }) => {
    const page = held.find((one) => one.id === pageId);
    return page ? [[id, citedAt(page, { start, end })] as const] : [];
  });
  return new Map(entries);
}

/** Asks the judge only about what it has not ruled on, so a mended report pays for its mended statements alone. */
function checkerOf(ports: CallPorts, onUnjudged: (cause: Notice) => void): Checker {
  const { model, lists, run } = ports;
  const judge = judgesOf(model && stagesOf({ ...ports, model }, () => {})).report;
  return async (statements, background) => {
    const options = { question: run.request.query, background, judge };
    if (!judge) return checkStatements(statements, options);
    const batches = await lists.read<[string, Ruling][]>('rulings');
    const known = new Map(batches.flat());
    // An uncited statement may lean on what the cited ones say.
    const keyOf = (statement: Claimed): string => hashOf([statement, statement.cited.length > 0 || background]);
    const keys = statements.map(keyOf);
    const open = [...statements.entries()].filter(([at]) => !known.has(keys[at] as string));
    const asked = open.map(([, statement]) => statement);
    const keyed = (rulings: Ruling[]): [string, Ruling][] =>
      open.map(([place], at) => [keys[place] as string, rulings[at] as Ruling]);
    const judged = await checkStatements(asked, options)
      .then(keyed)
      .catch(unlessLost(ports, (error) => onUnjudged(noticeOf(error))));
    if (judged?.length) await lists.append('rulings', batches.length, judged);
    for (const [key, ruling] of judged ?? keyed(await checkStatements(asked, { ...options, judge: null }))) {
      known.set(key, ruling);
    }
    return keys.map((key) => known.get(key) as Ruling);
  };
}

function objectionsTo(
  rulings: Map<Statement, Ruling>,
  quotes: Map<number, Cited>,
  question: string,
): Pick<Review, 'faults' | 'doubts'> {
  const said = [...rulings.keys()].flatMap(({ text, ids }) => (ids.length > 0 ? plainText(text) : []));
  const given = [question, ...said, ...[...quotes.values()].flatMap(({ quote, context }) => [quote, context])];
  const givenFigures = new Set(given.join(' ').match(FIGURE));
  const ownFigures = new Map<string, Omit<Objection, 'reason'>>();
  const [faults, doubts]: [Objection[], Objection[]] = [[], []];
  for (const [{ text, ids }, ruling] of rulings) {
    const quote = ids.flatMap((id) => (quotes.has(id) ? `[${ID_LETTER}${id}] ${quotes.get(id)?.claim}` : [])).join(' ');
    const about = {
      text: plainText(text),
      quote: quote.length > LONGEST_SHOWN ? `${quote.slice(0, LONGEST_SHOWN).trimEnd()}…` : quote,
    };
    if (!ruling.passed) {
      const unknown = ids.filter((id) => !quotes.has(id)).map((id) => ID_LETTER + id);
      const reason =
        unknown[0] && `No passage of this run has the id ${unknown.join(', ')}. Cite only ids that it has shown you.`;
      faults.push({
        ...about,
        reason:
          reason ??
          (ruling.reason === LIFTED
            ? `${LIFTED} Quote the whole sentence, or reword it with its conditions.`
            : ruling.reason),
      });
      continue;
    }
    const hints = ruling.support === 'judged' ? [] : ruling.hints;
    const figures = ids.length === 0 ? (about.text.match(FIGURE) ?? []) : [];
    for (const figure of figures) if (figure.length > 1 && !givenFigures.has(figure)) ownFigures.set(figure, about);
    if (hints.length > 0) doubts.push({ ...about, reason: hints.join(' ') });
  }
  // One doubt for all, since a worked estimate has many.
  const [first] = ownFigures.values();
  const listed = [...ownFigures.keys()].slice(0, MOST_FIGURES_NAMED).join('; ');
  const reason = `Sentences that cite nothing, such as this, give these as your own figures: ${listed}. That is right for an estimate. If a source gives one, cite it.`;
  return { faults, doubts: first ? [...doubts, { ...first, reason }] : doubts };
}

/** A statement that cites only what earlier sections did is likely to repeat them. A row's figures may be used anywhere. */
function repeatsIn({ sections }: Report, quotes: Map<number, Cited>): Objection[] {
  const isRow = (cited?: Cited): boolean => cited !== undefined && formOf(cited.page, cited) === 'rows';
  const firstUnder = new Map<number, Statement>();
  return sections.flatMap(({ heading, blocks }) =>
    blocks.flatMap(statementsOf).flatMap(({ text, ids }) => {
      for (const id of ids) if (!firstUnder.has(id)) firstUnder.set(id, heading);
      const [earlier] = ids.flatMap((id) => firstUnder.get(id) ?? []);
      const isOld = (id: number): boolean => firstUnder.get(id) !== heading && !isRow(quotes.get(id));
      if (!earlier || !ids.every(isOld)) return [];
      const reason = `Its source is already cited under “${plainText(earlier.text)}”. If the point is the same, keep it in one place.`;
      return { text: plainText(text), quote: '', reason };
    }),
  );
}

/** The cited sentences become the run's findings, and the report is composed as any other. */
async function publish(
  ports: CallPorts,
  checked: { report: Report; quotes: Map<number, Cited> },
  judge: string | undefined,
): Promise<Outcome> {
  const { journal, pages, run, qualityThreshold } = ports;
  const { quotes } = checked;
  const ids = idsIn(blocksIn(checked.report));
  const goal = 'What the report cites';
  await journal.addSearches([{ path: 'cited', query: goal, goal, reach: 'given' }]);
  await journal.finishSearch({
    ...{ path: 'cited', status: 'done' },
    findings: ids.flatMap((id) => quotes.get(id) ?? []).map(({ page: _page, quote: _quote, ...finding }) => finding),
  });
  const record = await journal.load();
  const evidence = evidenceOf(record, await pages.get(record.sources.map(({ pageId }) => pageId)), new Date());
  const findings = new Map(evidence.findings.map((finding) => [placeKey(finding), finding]));
  const cited = ids.flatMap((id) => findings.get(placeKey(quotes.get(id) as Cited)) ?? []);
  const { learnings, disagreements } = numberFindings(cited, null, { cited });
  const report = renumbered(checked.report, (id) => ids.indexOf(id) + 1 || undefined);
  const { sources, visitedUrls } = evidence;
  const statements = blocksIn(report).flatMap(statementsOf);
  const labels = await labelsMatching(statements.map(({ text }) => plainText(text)).join(' '));
  return {
    ...emptyOutcome('completed'),
    report: composeReport({
      ...{ report, learnings, disagreements, sources, qualityThreshold, question: run.request.query },
      ...{ labels, openQuestions: [], usage: summariseUsage(ports.spent()), date: new Date() },
      caveats: [`${labels.byAgent} ${judge ? filled(labels.judgedBy, judge) : labels.unjudged}`],
    }),
    ...{ learnings: publicLearnings(learnings), sources, visitedUrls },
    relatedQuestions: report.relatedQuestions.map(({ text }) => plainText(text)),
  };
}

export async function reviewReport(ports: CallPorts, draft: Draft): Promise<Review> {
  const { handouts, model, run, context } = ports;
  const blocks = blocksIn(draft.report);
  if (idsIn(blocks).length === 0) {
    throw usageError(
      'The report cites nothing. End each sentence that states a fact with the ids of the sentences that it rests on, as in "The ferry leaves at noon [S12].", and submit it again.',
      'no-citations',
    );
  }
  const code = blocks.some(({ kind }) => kind === 'code') ? handouts.sentences.filter(({ isCode }) => isCode) : [];
  const { title, sections } = draft.report;
  const inHeadings = [title, ...sections.map(({ heading }) => heading)].flatMap(({ ids }) => ids);
  const quotes = await quotesOf(ports, [...idsIn(blocks), ...inHeadings]);

  let unjudged: Notice | undefined;
  const checker = checkerOf(ports, (cause) => {
    unjudged = cause;
  });
  const rulings = await checkDraft(draft, { quoteOf: (id) => quotes.get(id), checker });
  const objections = objectionsTo(rulings, quotes, run.request.query);
  objections.doubts.unshift(...repeatsIn(draft.report, quotes));
  if (unjudged)
    context.warn({ code: 'not-judged', message: `The report passed code's checks only. ${unjudged.message}` });
  if (objections.faults.length > 0) return objections;

  const shownCode = await quotesOf(
    ports,
    code.map(({ id }) => id),
  );
  citeCode(
    draft.report,
    [...shownCode].map(([id, { quote }]) => ({ id, quote })),
  );
  const judge = unjudged ? undefined : model?.names.fast;
  const checked = withRangesJoined(draft.report, new Map([...quotes, ...shownCode]));
  return { ...objections, outcome: await publish(ports, checked, judge) };
}
