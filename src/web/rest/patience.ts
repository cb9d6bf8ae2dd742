import type { WebContext } from '../context.ts';

export interface Patience {
  /** The work's signal fires when the client goes, the server stops, or the seconds are up. */
  during<Value>(c: WebContext, work: (signal: AbortSignal) => Promise<Value>, seconds?: number): Promise<Value>;
  /** Ends every wait, now and to come. */
  end(): void;
}

/** Without `AbortSignal.any`: on Node 20 it leaks from a lasting signal, and loses a time-out to the collector. */
export function createPatience(): Patience {
  const open = new Set<() => void>();
  let ended = false;

  return {
    async during({ req }, work, seconds) {
      const waiting = new AbortController();
      const stop = (): void => waiting.abort();
      const timer = seconds === undefined ? undefined : setTimeout(stop, seconds * 1000);
      req.raw.signal.addEventListener('abort', stop);
      open.add(stop);
      if (ended || req.raw.signal.aborted) stop();
      try {
        return await work(waiting.signal);
      } finally {
        clearTimeout(timer);
        open.delete(stop);
      }
    },
    end() {
      ended = true;
      for (const stop of open) stop();
    },
  };
}
