// What a follow-up knows of the runs before it. It is read anew in each attempt, so a deleted run leaves no copy.
import { ResearchError } from '../domain/errors.ts';
import type { Execution } from '../domain/execution.ts';
import { readsOwnMaterial } from '../domain/privacy.ts';
import type { Run, RunRecord } from '../domain/run.ts';
import { ENGLISH_LABELS } from '../report/labels.ts';
import type { RunPages } from './pages.ts';

const MOST_QUESTIONS_RECALLED = 6;

export interface Earlier {
  run: Run;
  record: RunRecord;
  /** The questions so far, oldest first. They are the user's own words, so any prompt may show them. */
  questions: string[];
  /** The last report, without its citations and sources. Empty if there was none. */
  report: string;
  /** Whether private text went into that report. */
  isPrivate: boolean;
  /** Whether the follow-up's own question is one that such a report suggested, and so is private text itself. */
  isQuestionPrivate: boolean;
}

type Loaded = Awaited<ReturnType<Execution['loadRun']>>;

function proseOf(report: string): string {
  const end = report.lastIndexOf(`\n## ${ENGLISH_LABELS.sources}\n`);
  return (end < 0 ? report : report.slice(0, end)).replace(/^\[\^\d+\]:.*$|\[\^\d+\]/gm, '').replace(/\n{3,}/g, '\n\n');
}

/** Newest first, as far back as they still exist. */
async function runsBefore({ run, loadRun }: Execution): Promise<Loaded[]> {
  const before: Loaded[] = [];
  for (let id = run.request.followUp; id && before.length < MOST_QUESTIONS_RECALLED; ) {
    const loaded = await loadRun(id).catch((error: unknown) => {
      if (!(error instanceof ResearchError && error.code === 'run-not-found')) throw error;
    });
    if (!loaded) break;
    before.push(loaded);
    id = loaded.run.request.followUp;
  }
  return before;
}

async function sawPrivateText({ run: { task, request }, record }: Loaded, pages: RunPages): Promise<boolean> {
  if (record.plan?.followsPrivateText) return true;
  // A provider's own answer is private to its owner, but is made of private text only if it was sent some.
  if (readsOwnMaterial(task.kind === 'hosted' ? { kind: 'ask' } : task, { ...request, search: [] })) return true;
  return (await pages.get(record.sources.map(({ pageId }) => pageId))).some((page) => pages.isPrivate(page));
}

/** A follow-up that stopped before its plan has not recorded whether a private report suggested its question. */
const mayBeSuggested = ({ run, record: { plan } }: Loaded): boolean =>
  plan ? plan.isQuestionPrivate === true : run.request.followUp !== undefined;

export async function earlierOf(execution: Execution, pages: RunPages): Promise<Earlier | undefined> {
  const { run, context } = execution;
  if (!run.request.followUp) return undefined;
  const before = await runsBefore(execution);
  const [parent] = before;
  if (!parent) {
    const message = 'The run that this one follows up has been deleted, so its question and report were not used.';
    context.warn({ code: 'earlier-run-gone', message });
    return undefined;
  }
  const isPrivate = await sawPrivateText(parent, pages);
  return {
    ...{ run: parent.run, record: parent.record, isPrivate },
    questions: before.flatMap((one) => (mayBeSuggested(one) ? [] : one.run.request.query)).reverse(),
    report: proseOf(parent.outcome?.report ?? ''),
    isQuestionPrivate: isPrivate && (parent.outcome?.relatedQuestions ?? []).includes(run.request.query),
  };
}
