// The library. Importing it loads next to nothing, and starts nothing.
import type { Researcher, ResearcherOptions } from './researcher/researcher.ts';

export type { GivenSettings } from './config/variables.ts';
export type { Audit, Verdict } from './domain/audit.ts';
export type { Code } from './domain/codes.ts';
export type {
  CustomHit,
  CustomModel,
  CustomModelReply,
  CustomModelRequest,
  CustomSearch,
  CustomSearchQuery,
} from './domain/custom.ts';
export type { Diagnosis } from './domain/diagnosis.ts';
export { type ErrorKind, type Notice, ResearchError } from './domain/errors.ts';
export type { Evaluation } from './domain/evaluation.ts';
export type { CitablePassage, Found, Objection, Reviewed, SourcePage } from './domain/guided.ts';
export type { ForgetPreview } from './domain/knowledge.ts';
export type { ReadPage, StoredPage } from './domain/pages.ts';
export type { Learning, ResearchResult, RunStatus, Source } from './domain/result.ts';
export type { Match, RunSummary } from './domain/service.ts';
export type { Table } from './domain/table.ts';
export type { Usage } from './domain/usage.ts';
export type { Watch } from './domain/watch.ts';
export type { RequestOf } from './researcher/requests.ts';
export type {
  Control,
  CountControl,
  Researcher,
  ResearcherOptions,
  ResearchProgress,
  RunControl,
} from './researcher/researcher.ts';

/** Reads and checks the settings. The database and the providers are opened when a call first needs them. */
export async function openResearcher(options: ResearcherOptions = {}): Promise<Researcher> {
  return (await import('./researcher/open.ts')).open(options);
}
