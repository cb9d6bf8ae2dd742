import type { Notice } from './errors.ts';
import type { PageSpan } from './pages.ts';
import type { Plan } from './plan.ts';
import type { ResolvedRequest, Task } from './request.ts';
import type { Support } from './result.ts';

export interface Run {
  id: string;
  task: Task;
  request: ResolvedRequest;
  owner: string;
  createdAt: string;
  /** The files, attachments and notes of `from`, stored at submission. Its URLs are read by the run. */
  documentIds: number[];
}

export type Phase = 'planning' | 'researching' | 'outlining' | 'writing' | 'checking';

export interface PlannedSearch {
  /** Its name within the run. `2.1` is the first search that `2` prompted. */
  path: string;
  query: string;
  goal: string;
  /**
   * `web`: the web providers. `local`: stored pages, or only those of `passages`. `given`: no search, it reads
   * `passages`. `known`: no work, it holds public findings of earlier runs.
   */
  reach: 'web' | 'local' | 'given' | 'known';
  passages?: PageSpan[];
  /** The sub-question that it is for. Without one, it is for the whole question. */
  questionId?: number;
}

export interface StoredSearch extends PlannedSearch {
  /** `failed` and `skipped` nodes are tried again when the run is continued. */
  status: 'pending' | 'done' | 'failed' | 'skipped';
  error: Notice | null;
  /** How many of its claims failed their check and were replaced by their quotes. */
  repaired: number;
}

/** A claim, and the span of a stored page that is its quote. */
export interface Finding extends PageSpan {
  claim: string;
  context: string;
  support: Support;
  reused: boolean;
}

export interface StoredFinding extends Finding {
  id: number;
  runId: string;
  nodePath: string;
}

/** A page that a run read. `relevance` is 0 to 1, and `baseScore` is its source score before recency. */
export interface RunSource {
  pageId: number;
  relevance: number;
  baseScore: number;
}

export interface SearchResult {
  path: string;
  status: Exclude<StoredSearch['status'], 'pending'>;
  error?: Notice;
  repaired?: number;
  findings?: Finding[];
  sources?: RunSource[];
}

/** All that a run has stored so far, each list in the order of storing. */
export interface RunRecord {
  /** Null until the run has planned. */
  plan: Plan | null;
  nodes: StoredSearch[];
  findings: StoredFinding[];
  sources: RunSource[];
}

/** One run's checkpoint. Each write commits alone, is safe to repeat, and throws once this worker has lost the run. */
export interface RunJournal {
  load(): Promise<RunRecord>;
  /** A path that exists is left as it is. */
  addSearches(nodes: PlannedSearch[]): Promise<void>;
  /** Replaces the plan, and adds the searches that it calls for, in one transaction. */
  savePlan(plan: Plan, searches: PlannedSearch[]): Promise<void>;
  /** One transaction. A span that the run holds already is skipped, and a source keeps its highest relevance. */
  finishSearch(result: SearchResult): Promise<void>;
  /** Takes these pages out of the run's sources, with their findings. */
  dropPages(pageIds: number[]): Promise<void>;
  reviseFindings(revisions: Pick<StoredFinding, 'id' | 'claim' | 'support'>[]): Promise<void>;
  /** The stored value of a step, such as the plan or a section, or else `compute`'s, which is then stored as JSON. */
  step<Value>(key: string, compute: () => Promise<Value>): Promise<Value>;
  /** What another run stored for a step, if anything. Ask only of a run that `loadRun` gave. */
  stepOfRun<Value>(runId: string, key: string): Promise<Value | undefined>;
  setPhase(phase: Phase): Promise<void>;
}
