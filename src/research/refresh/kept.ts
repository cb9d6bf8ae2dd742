// The endings of a refresh that need no writer: nothing changed, or nothing is left.
import type { Notice } from '../../domain/errors.ts';
import type { StoredPage } from '../../domain/pages.ts';
import { emptyOutcome, type Outcome } from '../../domain/result.ts';
import { summariseUsage } from '../../domain/usage.ts';
import { type Changes, listsOf } from '../../report/changes.ts';
import { inert } from '../../report/inline.ts';
import { ENGLISH_LABELS } from '../../report/labels.ts';
import type { Quoted } from '../../report/quotes.ts';
import { reissueReport } from '../../report/reissue.ts';
import { contextOf, formOf } from '../../text/context.ts';
import { locationOf } from '../../text/location.ts';
import { type Evidence, publicLearnings } from '../findings.ts';
import type { Ports } from '../ports.ts';
import { fateOf, sourceOf } from './changes.ts';
import type { Earlier } from './earlier.ts';
import type { Version } from './versions.ts';

export interface Settled {
  earlier: Earlier;
  versions: Version[];
  changes: Changes;
  evidence: Evidence;
  shortfall: Notice | null;
}

function reissued(
  ports: Ports,
  { earlier: { labels }, changes, evidence, shortfall }: Settled,
  kept: Omit<Outcome, 'learnings'> & { learnings: Quoted[] },
): Outcome {
  const report = reissueReport(kept.report, {
    ...{ labels, changes, learnings: kept.learnings, sources: kept.sources, date: new Date() },
    caveats: shortfall ? [`${labels.partial} ${shortfall.message}`] : [],
    qualityThreshold: ports.qualityThreshold,
    usage: summariseUsage(ports.spent()),
  });
  return {
    ...kept,
    status: shortfall ? 'partial' : 'completed',
    error: shortfall && { ...shortfall, message: `${ENGLISH_LABELS.partial} ${shortfall.message}` },
    report,
    learnings: publicLearnings(kept.learnings),
    visitedUrls: evidence.visitedUrls,
    changes: listsOf(changes),
  };
}

/** The earlier result under its own numbers, with each quote where its page has it now. */
export function endUnchanged(ports: Ports, settled: Settled, outcome: Outcome): Outcome {
  const { earlier, versions } = settled;
  const versionOf = (pageId?: number | null): Version | undefined => versions.find(({ old }) => old.id === pageId);
  const learnings = earlier.learnings.map((learning) => {
    const version = versionOf(sourceOf(earlier, learning)?.pageId) as Version;
    const { page, start, end } = fateOf(version, learning) as { page: StoredPage; start: number; end: number };
    const span = { start, end };
    const place = { context: contextOf(page, span), location: locationOf(page, span), form: formOf(page, span) };
    return { ...learning, ...span, ...place, quote: page.text.slice(start, end), reused: true };
  });
  const sources = earlier.sources.flatMap((source) => {
    const page = versionOf(source.pageId)?.page;
    return page ? { ...source, pageId: page.id, fetchedAt: page.fetchedAt } : [];
  });
  return reissued(ports, settled, { ...emptyOutcome('completed'), ...outcome, learnings, sources });
}

/** The report is the list of the lost quotes. */
export const endWithNothingLeft = (ports: Ports, settled: Settled): Outcome =>
  reissued(ports, settled, {
    ...emptyOutcome('completed'),
    report: `# ${inert(ports.run.request.query.slice(0, 200))}`,
    learnings: [],
    sources: settled.evidence.sources,
  });
