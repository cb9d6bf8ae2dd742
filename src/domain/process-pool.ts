// Runs work whose cost depends on someone's input in other processes. Unlike a thread, a process can be ended in the
// middle of native code, gives all its memory back, and cannot take its parent down.
import { type ChildProcess, fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { type ErrorKind, messageOf, type Notice, ResearchError } from './errors.ts';
import { packagePath } from './package-info.ts';

/** Arguments and results are plain data. */
export type Jobs = Record<string, (...args: never[]) => unknown>;

export type RunJob<Table extends Jobs> = <Name extends keyof Table & string>(
  name: Name,
  ...args: Parameters<Table[Name]>
) => Promise<Awaited<ReturnType<Table[Name]>>>;

export interface PoolOptions {
  /** The module that calls `serveJobs`: its path under `src/`, and its bundle's name in `dist/`. */
  entry: { source: string; bundle: string };
  processes: number;
  seconds: number;
  megabytes: number;
}

type Request = { name: string; args: unknown[] };
type Overrun = 'time' | 'memory' | 'nesting';
type Reply = { value: unknown } | { overrun: Overrun } | { error: Notice & { kind: ErrorKind } } | { bug: string };

/** A process says this as it takes a job up. Only then does the job's time begin. */
const BEGUN = 'begun';
/** Starting a process takes long on a busy machine, and that is no fault of the text. */
const START_SECONDS = 120;
const IDLE_MS = 60_000;
const MEMORY_CHECK_MS = 50;
const MB = 2 ** 20;
/** Code, buffers and the young generation lie outside the heap that V8 limits. */
const HEAP_SHARE = 0.65;
const OUT_OF_MEMORY = /heap out of memory|allocation fail/i;

function start({ entry, megabytes }: PoolOptions): ChildProcess {
  const fromSource = import.meta.url.endsWith('.ts');
  const path = fromSource
    ? fileURLToPath(new URL(`../${entry.source}`, import.meta.url))
    : packagePath('dist', entry.bundle);
  const heap = `--max-old-space-size=${Math.round(megabytes * HEAP_SHARE)}`;
  return fork(path, [String(megabytes)], {
    execArgv: fromSource ? [heap, '--import', 'tsx'] : [heap],
    cwd: packagePath(),
    // `fork` honours `windowsHide`, though its type lacks it. Under an MCP client, each child would otherwise open a console.
    ...{ windowsHide: true },
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
}

function ask(child: ChildProcess, request: Request, seconds: number): Promise<Reply> {
  return new Promise((resolve) => {
    let stderr = '';
    const remember = (chunk: Buffer): void => {
      stderr = (stderr + chunk).slice(-8000);
    };
    const onError = (error: Error): void => end({ bug: error.message });
    const onClose = (code: number | null, signal: string | null): void =>
      end(OUT_OF_MEMORY.test(stderr) ? { overrun: 'memory' } : { bug: `It ended with ${signal ?? code}. ${stderr}` });
    let deadline = setTimeout(end, START_SECONDS * 1000, { bug: `Its process did not start in ${START_SECONDS} s.` });
    function onMessage(message: Reply | typeof BEGUN): void {
      clearTimeout(deadline);
      if (message === BEGUN) deadline = setTimeout(end, seconds * 1000, { overrun: 'time' });
      else end(message);
    }
    function end(reply: Reply): void {
      clearTimeout(deadline);
      child.off('message', onMessage).off('close', onClose).off('error', onError).stderr?.off('data', remember);
      resolve(reply);
    }
    child.on('message', onMessage).on('close', onClose).on('error', onError).stderr?.on('data', remember);
    child.send(request, (error) => error && onError(error));
  });
}

/** A job past a limit throws a `failed` error with the code `too-large`. Processes end by themselves once idle. */
export function createProcessPool<Table extends Jobs>(options: PoolOptions): RunJob<Table> {
  const limit = pLimit(options.processes);
  const idle = new Map<ChildProcess, NodeJS.Timeout>();
  const overruns: Record<Overrun, string> = {
    time: `takes more than ${options.seconds} seconds to process`,
    memory: `needs more than ${options.megabytes} MB of memory to process`,
    nesting: 'is nested too deeply to process',
  };

  function retire(child: ChildProcess): void {
    clearTimeout(idle.get(child));
    idle.delete(child);
    child.kill('SIGKILL');
  }

  function take(): ChildProcess {
    const [waiting] = idle.keys();
    if (waiting) {
      clearTimeout(idle.get(waiting));
      idle.delete(waiting);
      return waiting;
    }
    const child = start(options).on('exit', () => retire(child));
    // While it works, its deadline keeps this process alive. Nothing should while it idles.
    for (const handle of [child, child.channel, child.stderr] as ({ unref(): void } | null | undefined)[])
      handle?.unref();
    return child;
  }

  async function run(request: Request): Promise<unknown> {
    const child = take();
    const reply = await ask(child, request, options.seconds);
    if ('value' in reply || 'error' in reply) idle.set(child, setTimeout(retire, IDLE_MS, child).unref());
    else retire(child);
    if ('value' in reply) return reply.value;
    if ('error' in reply) throw new ResearchError(reply.error.kind, reply.error.code, reply.error.message);
    if ('bug' in reply) throw new Error(`The job ${request.name} failed: ${reply.bug}`);
    throw new ResearchError('failed', 'too-large', `The text ${overruns[reply.overrun]}. Split it, or simplify it.`);
  }

  return ((name, ...args) => limit(run, { name, args })) as RunJob<Table>;
}

function replyTo(error: unknown): Reply {
  if (error instanceof ResearchError) return { error: { kind: error.kind, code: error.code, message: error.message } };
  const overflowed = error instanceof RangeError && error.message.includes('call stack');
  return overflowed ? { overrun: 'nesting' } : { bug: messageOf(error) };
}

/** The whole of a pool's process: it answers one job at a time, until its parent goes. */
export function serveJobs(jobs: Jobs): void {
  const megabytes = Number(process.argv[2]);
  const reply = (message: Reply): void => void process.send?.(message);
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  // Ctrl-C reaches the whole process group, and the parent decides what it ends.
  process.on('SIGINT', () => {});
  process.on('message', async ({ name, args }: Request) => {
    // A job that never yields would otherwise keep this from being sent.
    await new Promise((sent) => process.send?.(BEGUN, sent));
    // Native code on a thread of its own, such as the typesetter, allocates outside the heap.
    const watch = setInterval(
      () => process.memoryUsage.rss() > megabytes * MB && reply({ overrun: 'memory' }),
      MEMORY_CHECK_MS,
    );
    try {
      reply({ value: await jobs[name]?.(...(args as never[])) });
    } catch (error) {
      reply(replyTo(error));
    } finally {
      clearInterval(watch);
    }
  });
}

/** The same jobs in this process, with no limits, for a caller who can hold up nobody else. */
export const inThisProcess = <Table extends Jobs>(jobs: Table): RunJob<Table> =>
  (async (name, ...args) => jobs[name]?.(...(args as never[]))) as RunJob<Table>;
