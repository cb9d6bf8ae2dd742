// Guided research: the calling agent plans and writes, and we search, store and check.
import { z } from 'zod';
import { idField } from './arguments.ts';
import type { Notice } from './errors.ts';
import type { Location } from './pages.ts';
import type { Access, Caller } from './privacy.ts';
import { requestSchema } from './request.ts';
import type { ResearchResult, RunStatus } from './result.ts';

const { shape } = requestSchema;
const query = z.string().trim().min(1).max(1000);

/** No option has a default here, since one that a later call leaves out is as the first call gave it. */
export const findSchema = z.strictObject({
  query: shape.query.optional().describe('The whole question, to start a run'),
  runId: idField.optional().describe('The run to go on with'),
  searches: z.array(query).max(8).optional().describe('1-8 keyword queries; by default the question'),
  search: shape.search,
  from: shape.from.unwrap().optional().describe('Files, folders or URLs. Alone: only these'),
  attachments: shape.attachments.unwrap().optional().describe('Inline documents'),
  mode: shape.mode.unwrap().optional().describe('Kind of source'),
  domains: shape.domains.unwrap().optional().describe('Hosts to allow, or with - to deny'),
  recency: shape.recency,
  after: shape.after.describe('Published from YYYY-MM-DD'),
  before: shape.before.describe('Published until YYYY-MM-DD'),
  maxAgeDays: shape.maxAgeDays.unwrap().optional().describe('Reuse pages this fresh (7)'),
  maxPages: shape.maxPages.unwrap().optional().describe('Most pages the run fetches (150)'),
});

export const readSchema = z.strictObject({
  runId: idField.describe('The run of find-evidence'),
  source: z.string().trim().min(1).max(4096).describe("A sourceId, a URL, or a document's name"),
  find: query.optional().describe('Only the parts that match these words'),
  page: z.number().int().min(1).default(1).describe('Which page of the reply, not of a PDF'),
});

export const submitSchema = z.strictObject({
  runId: readSchema.shape.runId,
  markdown: z.string().trim().min(1).max(150_000).describe('The whole report, citing [S12]'),
  ...requestSchema.pick({ save: true, outputDir: true, formats: true }).shape,
});

export type FindRequest = z.output<typeof findSchema>;
export type ReadRequest = z.output<typeof readSchema>;
export type SubmitRequest = z.output<typeof submitSchema>;

export interface CitablePassage {
  sourceId: number;
  url: string;
  title: string;
  publishedAt: string | null;
  location: Location | null;
  context: string;
  /** Each sentence, row or block of code follows its id, as in `[S12] The ferry leaves at noon.` */
  text: string;
}

export interface Found {
  runId: string;
  status: RunStatus;
  passages: CitablePassage[];
  warnings: Notice[];
  /** The ids, such as `S12-S18`, of a search's best match, where an earlier call returned it. */
  returnedEarlier: string[];
  /** The searches' words that none of the passages found holds. */
  unmatched: string[];
  /** The run's documents of which nothing has been returned yet. */
  unread: string[];
}

export interface SourcePage {
  runId: string;
  passages: CitablePassage[];
  page: number;
  pageCount: number;
}

/** A statement of the report, what is or may be wrong with it, and the quotes that it cites. */
export interface Objection {
  text: string;
  reason: string;
  quote: string;
}

export type Reviewed = ResearchResult & Access & { faults: Objection[]; doubts: Objection[] };

/** The calls on one run take turns, on whichever servers they arrive. Only the run's owner can make them. A signal ends the call, not the run. */
export interface Guided {
  /** `onRun` hears the run's id as soon as it has one. */
  find(request: FindRequest, caller: Caller, onRun?: (runId: string) => void, signal?: AbortSignal): Promise<Found>;
  read(request: ReadRequest, caller: Caller, signal?: AbortSignal): Promise<SourcePage>;
  /** A report with no fault replaces any that the run had. One with faults changes nothing. */
  submit(request: SubmitRequest, caller: Caller, signal?: AbortSignal): Promise<Reviewed>;
}
