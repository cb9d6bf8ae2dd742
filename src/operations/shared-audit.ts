import type { z } from 'zod';
import type { verifySchema } from '../domain/arguments.ts';
import type { Audit, AuditRequest } from '../domain/audit.ts';
import type { Caller } from '../domain/service.ts';
import { Unfinished } from './unfinished.ts';

interface Asker {
  app(): Promise<{ verify(request: AuditRequest, caller: Caller): Promise<Audit> }>;
  caller: Caller;
  /** Only the latest to ask hears it. */
  progress?(message: string): void;
}

const KEPT_MS = 600_000;
const audits = new Unfinished<{ audit: Promise<Audit>; asker: Asker }>();

/** One audit serves every repeat and page of a request for a while, so that none is paid for twice. */
export function sharedAudit<Value>(
  request: z.output<typeof verifySchema>,
  asker: Asker,
  wait: (audit: Promise<Audit>) => Promise<Value>,
): Promise<Value> {
  const { caller } = asker;
  const forget = (): void => audits.drop(caller, request);
  async function start(): Promise<Audit> {
    const onProgress = (done: number, total: number): void => work.asker.progress?.(`Checked ${done} of ${total}`);
    const audit = await (await asker.app()).verify({ ...request, onProgress }, caller);
    setTimeout(forget, KEPT_MS).unref();
    return audit;
  }
  const work = audits.get(caller, request) ?? audits.keep(caller, request, { audit: start(), asker });
  work.asker = asker;
  // A failure is kept until somebody who is still waiting has heard it.
  return wait(work.audit).catch((error: unknown) => {
    forget();
    throw error;
  });
}
