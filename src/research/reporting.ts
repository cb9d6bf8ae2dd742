// From findings to a report: judge, outline, fill thin sections, write and check.
import { createHash } from 'node:crypto';
import { costsOneStep, type Notice, noticeOf } from '../domain/errors.ts';
import type { Learning } from '../domain/result.ts';
import type { RunRecord } from '../domain/run.ts';
import { citedIds, type ReportContent, statedClaim } from '../report/compose.ts';
import type { Outline, Prose, Revision, SectionPlan } from './analyst.ts';
import type { Inquiry } from './inquiry.ts';
import { type WeighedEvidence, weighEvidence } from './learnings.ts';
import { outlineByBranch, tidy } from './outlines.ts';
import { explore, plant } from './tree.ts';

const THIN_SECTION = 3;
const MOST_GAP_SEARCHES = 3;
const NO_PROSE: Prose = { markdown: '', rewritten: 0, dropped: 0, cut: false };

export interface Written {
  evidence: WeighedEvidence;
  outline: Outline;
  summary: string;
  sections: ReportContent['sections'];
  prose: Prose[];
  /** Paraphrases that the judge replaced by their quotes. */
  overruled: number;
  /** Parts that could not be written, and that list their findings instead. */
  lost: (Notice & { part: string })[];
}

/** A step is kept for the evidence that it was made from, so that a run continued with more evidence makes it anew. */
const stepKey = (name: string, basis: unknown): string =>
  `${name}:${createHash('sha256').update(JSON.stringify(basis)).digest('hex').slice(0, 16)}`;

export async function loadEvidence(inquiry: Inquiry): Promise<{ record: RunRecord; evidence: WeighedEvidence }> {
  const { journal, shelf, analyst } = inquiry;
  const record = await journal.load();
  const pages = await shelf.pages(record.sources.map(({ pageId }) => pageId));
  const relevance = analyst.finalRelevance?.();
  const sources = record.sources.map((one) => ({ ...one, relevance: relevance?.get(one.pageId) ?? one.relevance }));
  return { record, evidence: weighEvidence({ ...record, sources }, pages, new Date()) };
}

/** Has the paraphrases judged, and revises the learnings in place. Returns how many were overruled. */
async function judgeParaphrases(inquiry: Inquiry, record: RunRecord, evidence: WeighedEvidence): Promise<number> {
  const { journal, analyst, context } = inquiry;
  const learningOf = (id: number): Learning | undefined => evidence.learnings[evidence.findingIds.indexOf(id)];
  const paraphrases = record.findings.flatMap((finding) => {
    const learning = learningOf(finding.id);
    return learning?.support === 'matched' ? { ...finding, quote: learning.quote } : [];
  });
  const revisions = await journal
    .step(stepKey('judge', record.findings.length), async () =>
      paraphrases.length > 0 ? analyst.judge(paraphrases) : [],
    )
    .catch((error: unknown): Revision[] => {
      if (!costsOneStep(error)) throw error;
      context.warn({ code: 'not-judged', message: `Paraphrases passed code's checks only. ${error.message}` });
      return [];
    });
  if (revisions.length > 0) await journal.reviseFindings(revisions);
  for (const { id, claim, support } of revisions) Object.assign(learningOf(id) ?? {}, { claim, support });
  return revisions.filter(({ support }) => support === 'verbatim').length;
}

/** One more round of searches, for thin sections. Returns whether it found anything. */
async function fillGaps(inquiry: Inquiry, record: RunRecord, outline: Outline): Promise<boolean> {
  const { run, depth, journal } = inquiry;
  const reaches = new Set(record.nodes.map(({ reach }) => reach));
  const isDone = record.nodes.some(({ path, status }) => path.startsWith('g') || status === 'skipped');
  if (isDone || depth === 1 || run.request.length === 'brief' || !(reaches.has('web') || reaches.has('local')))
    return false;

  // The outline's author has seen every finding, so with private ones among them its queries stay off the web.
  const quoted = await inquiry.shelf.pages(record.findings.map(({ pageId }) => pageId));
  const sawPrivate = quoted.some((page) => inquiry.shelf.isPrivate(page));
  const leads = outline.sections.flatMap(({ heading, learningIds, query }) =>
    query && learningIds.length < THIN_SECTION ? { query, goal: `More evidence on: ${heading}` } : [],
  );
  const reach = reaches.has('web') && !sawPrivate ? 'web' : 'local';
  const nodes = plant(inquiry, leads, { prefix: 'g', reach, count: MOST_GAP_SEARCHES });
  if (nodes.length === 0) return false;
  await journal.addSearches(nodes);
  await journal.setPhase('researching');
  await explore(inquiry, nodes);
  return (await journal.load()).findings.length > record.findings.length;
}

export async function writeReport(inquiry: Inquiry, record: RunRecord, evidence: WeighedEvidence): Promise<Written> {
  const { journal, analyst, context } = inquiry;
  const lost: Written['lost'] = [];
  /** A lost step costs its prose, never its findings. */
  const orElse =
    <Value>(part: string, fallback: Value) =>
    (error: unknown): Value => {
      if (context.signal.aborted || !costsOneStep(error)) throw error;
      lost.push({ ...noticeOf(error), part });
      return fallback;
    };

  await journal.setPhase('outlining');
  const [overruled, drafted] = await Promise.all([
    judgeParaphrases(inquiry, record, evidence),
    journal
      .step(stepKey('outline', evidence.findingIds), () => analyst.outline(evidence))
      .catch(orElse('the outline', outlineByBranch(record, evidence))),
  ]);
  const outline = tidy(drafted, evidence);
  if (await fillGaps(inquiry, record, outline)) {
    const fuller = await loadEvidence(inquiry);
    const written = await writeReport(inquiry, fuller.record, fuller.evidence);
    return { ...written, overruled: written.overruled + overruled };
  }

  await journal.setPhase('writing');
  const write = async (ids: number[], section?: SectionPlan): Promise<Prose> => {
    const learnings = ids.flatMap((id) => evidence.learnings[id - 1] ?? []);
    const listed = learnings.map((learning) => `- ${statedClaim(learning)}`).join('\n');
    const prose = await journal
      .step(stepKey('prose', [section?.heading, learnings.map(({ id, claim }) => [id, claim])]), () =>
        analyst.write({ ...evidence, learnings, outline, section }),
      )
      .catch(orElse(section ? `“${section.heading}”` : 'the summary', NO_PROSE));
    return citedIds(prose.markdown).length > 0 ? prose : { ...prose, markdown: listed };
  };
  // Every part is stored before an error that ends the run is thrown.
  const parts = [write(outline.summaryIds), ...outline.sections.map((section) => write(section.learningIds, section))];
  const vetting = journal.step(stepKey('labels', outline), async () => analyst.vet?.(outline, evidence) ?? outline);
  await Promise.allSettled([vetting, ...parts]);
  const [vetted, ...prose] = await Promise.all([vetting, ...parts]);
  const sections = vetted.sections.map(({ heading }, at) => ({ heading, body: prose[at + 1]?.markdown ?? '' }));
  return { evidence, outline: vetted, summary: prose[0]?.markdown ?? '', sections, prose, overruled, lost };
}
