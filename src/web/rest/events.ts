// A run's progress as server-sent events.
import { streamSSE } from 'hono/streaming';
import pLimit from 'p-limit';
import { isUnderWay } from '../../domain/result.ts';
import type { RunProgress } from '../../domain/service.ts';
import { refusalOf } from '../refusals.ts';
import type { Exchange } from './operation.ts';
import { publicProgress, withDownloads } from './present.ts';

/** Proxies cut a connection that has been silent for a minute. */
const KEEP_ALIVE_MS = 15_000;

export async function streamEvents(
  runId: string,
  { app, caller, c, patience }: Omit<Exchange, 'params' | 'query' | 'body'>,
): Promise<Response> {
  // Once the stream has begun, a run that is not there could no longer be a 404.
  await app.runs.progress(runId, caller);
  // Hono drops the body of a HEAD's reply, and nothing would ever end its stream.
  if (c.req.method === 'HEAD') return c.body(null, 200, { 'Content-Type': 'text/event-stream' });
  // Or else nginx holds the events back until its buffer is full.
  c.header('X-Accel-Buffering', 'no');

  return streamSSE(c, async (stream) => {
    const inTurn = pLimit(1);
    /** Each event is complete, so it takes the place of any that a slow reader has not been sent yet. */
    function send(event: string, data: object): Promise<void> {
      inTurn.clearQueue();
      return inTurn(() => stream.writeSSE({ event, data: JSON.stringify(data) }));
    }
    const onProgress = (progress: RunProgress): void => void send('progress', publicProgress(progress));
    const keepAlive = setInterval(() => inTurn.activeCount === 0 && inTurn(() => stream.write(':\n\n')), KEEP_ALIVE_MS);
    const ending = await patience
      .during(c, (signal) => app.runs.wait(runId, caller, { signal, onProgress }))
      .then(
        // Without a result, a client of a server that is stopping knows to connect again.
        (result) => (isUnderWay(result.status) ? undefined : { event: 'result', data: withDownloads(result, c) }),
        (error: Error) => ({ event: 'error', data: { error: refusalOf(error, c, app).error } }),
      );
    clearInterval(keepAlive);
    if (ending) await send(ending.event, ending.data);
  });
}
