import { randomUUID } from 'node:crypto';
import { reasonOf } from '../database/failures.ts';
import type { Notice } from '../domain/errors.ts';
import type { CallContext, Logger, Wait } from '../domain/providers.ts';
import type { Spend } from '../domain/usage.ts';
import { isAhead, repeats } from '../domain/waits.ts';
import type { Parts } from './parts.ts';
import type { StoredRun } from './store/reads.ts';

/** Calls end in bursts, and each commit waits for the disk. */
const GATHER_MS = 50;

/** These describe the report as a whole. Each attempt that writes one gives them anew, if they still hold. */
const OF_THE_ENDING = new Set([
  'budget-reached',
  'claims-repaired',
  'prose-repaired',
  'sentences-dropped',
  'prose-cut',
  'not-judged',
  'embedding-failed',
]);

export interface Ledger extends Required<Pick<CallContext, 'spend' | 'warn' | 'waiting'>> {
  spent(): Spend[];
  /** Resolves once all that was reported is stored. */
  flush(): Promise<void>;
}

/** An attempt's spends, warnings and waits. They are reported in passing, and stored a moment later. */
export function createLedger(run: StoredRun, log: Logger, { states, scrub }: Pick<Parts, 'states' | 'scrub'>): Ledger {
  const spends = [...run.spends];
  const unstored: { id: string; entry: Spend }[] = [];
  const warnings = run.warnings.filter(({ code }) => !OF_THE_ENDING.has(code));
  const waits = new Map<string, Wait>();
  let notesChanged = warnings.length < run.warnings.length;
  let writing: Promise<unknown> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;

  async function write(): Promise<void> {
    const batch = [...unstored];
    await states.addSpends(run.id, batch);
    unstored.splice(0, batch.length);
    if (!notesChanged) return;
    notesChanged = false;
    await states.setNotes(run, { warnings, waits: [...waits.values()].filter(isAhead) });
  }

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    const written = writing.then(write, write);
    writing = written;
    return written;
  }

  function flushSoon(): void {
    const complain = (error: unknown): void =>
      log.warn({ reason: reasonOf(error) }, 'Spending could not be stored yet');
    timer ??= setTimeout(() => flush().catch(complain), GATHER_MS);
  }

  if (notesChanged) flushSoon();
  return {
    spend(entry) {
      spends.push(entry);
      unstored.push({ id: randomUUID(), entry: scrub(entry) });
      flushSoon();
    },
    warn({ code, message }) {
      const warning: Notice = scrub({ code, message });
      if (warnings.some((known) => known.code === code && known.message === warning.message)) return;
      log.warn({ code }, warning.message);
      warnings.push(warning);
      notesChanged = true;
      flushSoon();
    },
    waiting(wait) {
      if (repeats(wait, waits.get(wait.on))) return;
      waits.set(wait.on, scrub(wait));
      notesChanged = true;
      flushSoon();
    },
    spent: () => [...spends],
    flush,
  };
}
