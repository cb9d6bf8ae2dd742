import type { Notice } from './errors.ts';
import type { RequestOptions } from './request.ts';
import type { OnCount } from './service.ts';
import type { Usage } from './usage.ts';

export type Verdict = 'supported' | 'likely' | 'contradicted' | 'not-found' | 'unreachable';

export interface Audit {
  /** In the report's order. `reason` says why a claim got its verdict. */
  claims: { text: string; url: string; verdict: Verdict; quote: string | null; reason: string }[];
  warnings: Notice[];
  usage: Usage;
}

export interface AuditRequest extends Pick<RequestOptions, 'backend' | 'model'> {
  markdown: string;
  /** Cited files are opened only under this folder. Without it, none is. */
  folder?: string;
  signal?: AbortSignal;
  onProgress?: OnCount;
}
