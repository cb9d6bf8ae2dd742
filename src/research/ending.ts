// Truthful endings: what a run lost, what its checks changed, and why it found nothing.
import type { Code } from '../domain/codes.ts';
import { type Notice, ResearchError } from '../domain/errors.ts';
import { emptyOutcome, type Outcome } from '../domain/result.ts';
import type { RunRecord, StoredSearch } from '../domain/run.ts';
import { sum } from '../domain/usage.ts';
import type { Inquiry } from './inquiry.ts';
import type { Written } from './reporting.ts';

const MOST_QUERIES_NAMED = 8;

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

function named(nodes: StoredSearch[]): string {
  const names = nodes.map(({ query, goal, reach }) => `“${(reach === 'given' ? goal : query).slice(0, 120)}”`);
  const more = names.length - MOST_QUERIES_NAMED;
  return `${names.slice(0, MOST_QUERIES_NAMED).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

const unfinished = ({ nodes }: RunRecord): StoredSearch[] => nodes.filter(({ status }) => status !== 'done');

/** What a partial report lacks, with the cause and the next step. Null when nothing was lost. */
export function gapOf(record: RunRecord, { lost }: Written): Notice | null {
  const branches = unfinished(record);
  const causes = [...branches.flatMap(({ error }) => error ?? []), ...lost];
  const [first] = causes;
  if (!first) return null;
  const sentences = [
    'This report is partial.',
    branches.length > 0 && `Not fully researched: ${named(branches)}.`,
    lost.length > 0 && `Not written, so the findings stand as they are: ${lost.map(({ part }) => part).join(', ')}.`,
    ...new Map(causes.map(({ code, message }) => [code, message])).values(),
    causes.some(({ code }) => code !== 'budget-reached') &&
      'Ask again, or resume the run, to retry only what was lost.',
  ];
  return { code: first.code, message: sentences.filter(Boolean).join(' ') };
}

export function checkWarnings({ nodes }: RunRecord, { prose, overruled }: Written): Notice[] {
  const repaired = sum(nodes.map((node) => node.repaired)) + overruled;
  const rewritten = sum(prose.map((part) => part.rewritten));
  const dropped = sum(prose.map((part) => part.dropped));
  const cut = prose.filter((part) => part.cut).length;
  const unjudged = prose.find((part) => part.unjudged)?.unjudged;
  const messages: Partial<Record<Code, string | 0>> = {
    'claims-repaired':
      repaired &&
      `${counted(repaired, 'claim')} failed the check: each was replaced by its quote, or dropped if it had none.`,
    'prose-repaired': rewritten && `${counted(rewritten, 'paragraph')} failed the check, and passed after one rewrite.`,
    'sentences-dropped': dropped && `Dropped ${counted(dropped, 'sentence')} that the evidence did not support.`,
    'prose-cut': cut && `The writer stopped early in ${counted(cut, 'part')}, now cut at the last whole sentence.`,
    'not-judged': unjudged && `Some prose could not be judged, so only what restates a quote was kept. ${unjudged}`,
  };
  return Object.entries(messages).flatMap(([code, message]) => (message ? { code: code as Code, message } : []));
}

function likelyCause({ tally, webSearch, qualityThreshold, run }: Inquiry, record: RunRecord): string {
  if (record.sources.length > 0)
    return 'The pages that were read do not bear on the question. Reword it, or add other sources.';
  if (tally.admitted > 0) return 'None of the pages found could be read: see the warnings.';
  if (tally.hits > 0) {
    return `The domain and date filters, or QUALITY_THRESHOLD (${qualityThreshold}), removed every hit. Loosen them.`;
  }
  if (webSearch)
    return `Every search came back empty. Reword the question, loosen the filters, or check ${webSearch.name}.`;
  if (run.request.search.includes('knowledge'))
    return 'Nothing stored matches. Store documents with `add`, or search the web.';
  return 'Nothing in the sources matches. Reword the question in their terms and language, or add other sources.';
}

/** With no evidence there is no report. A run whose every branch was lost has failed, and says why. */
export function endWithoutEvidence(inquiry: Inquiry, record: RunRecord): Outcome {
  const branches = unfinished(record);
  const cause = branches.find(({ error }) => error)?.error;
  if (cause) {
    const message = `No evidence was gathered, and these were not researched: ${named(branches)}. ${cause.message}`;
    if (branches.every(({ status }) => status === 'failed') && branches.length === record.nodes.length) {
      throw new ResearchError('failed', cause.code, message);
    }
    return emptyOutcome('partial', { code: cause.code, message });
  }
  const searches = record.nodes.filter(({ reach }) => reach !== 'given');
  const tried = searches.length > 0 ? ` Queries tried: ${named(searches)}.` : '';
  const message = `No evidence was found.${tried} ${likelyCause(inquiry, record)}`;
  return emptyOutcome('no-evidence', { code: 'no-evidence', message });
}
