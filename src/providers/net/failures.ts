// Turns what went wrong with one try into an error that says what to do next.
import { z } from 'zod';
import { messageOf, ResearchError } from '../../domain/errors.ts';
import { oneLine } from '../../text/text.ts';

/** A model, and the setting that chose it. */
export interface NamedModel {
  name: string;
  setting: string;
  /** Another model can take the call, so this one is not waited for when it is overloaded. */
  hasStandIn?: boolean;
}

/** An outside service, as messages name it. */
export interface Service {
  name: string;
  baseUrl: string;
  urlSetting: string;
  apiKey?: string;
  keySetting?: string;
  model?: NamedModel;
  /** The meaning of a refusal that is particular to this service. The general rules take the rest. */
  explain?(refusal: Refusal): Error | undefined;
}

const errorBodySchema = z.union([
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ error: z.string() }).transform(({ error }) => error),
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ error: z.object({ detail: z.string() }) }).transform(({ error }) => error.detail),
  z.object({ detail: z.object({ error: z.string() }) }).transform(({ detail }) => detail.error),
]);

function reasonIn(body: string): string {
  try {
    return errorBodySchema.parse(JSON.parse(body));
  } catch {
    return body.slice(0, 2000).replace(/<[^<>]*>/g, ' ');
  }
}

/** An HTTP error reply. */
export class Refusal extends Error {
  readonly status: number;
  readonly body: string;
  /** The wait that the service asked for, in a header or in its body. */
  readonly waitMs: number | undefined;

  constructor(status: number, body: string, retryAfter: string | null = null) {
    super(`HTTP ${status}: ${oneLine(reasonIn(body)).slice(0, 300) || 'no reason given'}`);
    this.status = status;
    this.body = body;
    const inBody = body.match(/(?:"retryDelay":\s*"|retry (?:after|in) )([\d.]+) ?s|"retryAfterSeconds":\s*([\d.]+)/i);
    const stated = retryAfter ?? inBody?.[1] ?? inBody?.[2] ?? 'unstated';
    const waitMs = /^[\d.]+$/.test(stated) ? Number(stated) * 1000 : Date.parse(stated) - Date.now();
    this.waitMs = waitMs > 0 ? waitMs : undefined;
  }
}

/** The request left, or tried to, and no whole reply came back. */
export class ConnectionFailure extends Error {
  constructor(error: unknown) {
    let root = error as NodeJS.ErrnoException;
    while (root.cause instanceof Error) root = root.cause;
    super(root.message || root.code || messageOf(error));
  }
}

/** Each kind of setback: its code if it lasts, and what users are told while it is waited out. */
export const SETBACKS = {
  'rate-limit': { code: 'rate-limited', because: 'its rate limit was reached' },
  busy: { code: 'provider-error', because: 'it is overloaded' },
  timeout: { code: 'provider-timeout', because: 'it did not answer in time' },
  server: { code: 'provider-error', because: 'it answered with an error' },
  connection: { code: 'provider-unreachable', because: 'it could not be reached' },
} as const;

/** A failure that another try may get past. */
export class Setback extends ResearchError {
  readonly reason: keyof typeof SETBACKS;
  readonly waitMs: number | undefined;

  constructor(reason: Setback['reason'], message: string, waitMs?: number) {
    super('transient', SETBACKS[reason].code, message);
    this.reason = reason;
    this.waitMs = waitMs;
  }
}

export const quotaSpent = (message: string): ResearchError => new ResearchError('quota', 'quota-spent', message);

export const badKey = ({ name, keySetting, urlSetting }: Service, reason: string): ResearchError =>
  new ResearchError('fatal', 'bad-key', `${name} refused access (${reason}). Check ${keySetting ?? urlSetting}.`);

export const noCredit = ({ name, keySetting, urlSetting }: Service, reason: string): ResearchError =>
  new ResearchError(
    'fatal',
    'no-credit',
    `${name} refuses until its billing is seen to (${reason}). Add credit to the account of ` +
      `${keySetting ?? urlSetting}, or raise its spending limit, then resume.`,
  );

export function notFound({ name, model, urlSetting }: Service, reason: string): ResearchError {
  if (!model)
    return new ResearchError('fatal', 'bad-endpoint', `${name} was not found (${reason}). Check ${urlSetting}.`);
  const fix = `Name a current model in ${model.setting}, or check ${urlSetting}.`;
  return new ResearchError('fatal', 'model-not-found', `${name} does not serve ${model.name} (${reason}). ${fix}`);
}

const CONTEXT_EXCEEDED =
  /context[ _](length|size|window)|exceeds the maximum number of tokens|prompt is too long|too many tokens/i;
/** Money that has run out. Services send it as a rate limit or a bad key, and no wait lifts it. */
const UNPAID =
  /spend(ing)?[ _](cap|limit)|credits are depleted|credit balance|insufficient_quota|key limit exceeded|billing_disabled/i;
/** One prompt is more than a whole minute's allowance of tokens. */
const OVER_ALLOWANCE = /request too large for/i;
/** llama.cpp's slots share one context: its 500 means that several prompts overflow it together. */
const BUSY = /high demand|overloaded|context size has been exceeded/i;

function explainRefusal(service: Service, { status, message, body, waitMs }: Refusal): Error {
  const said = `${service.name} answered ${message.replace(/[.!?]?$/, (stop) => stop || '.')}`;
  const tooLong = (): Error =>
    new ResearchError('failed', 'context-exceeded', `The prompt is too long for ${service.model?.name}: ${said}`);
  if ([401, 403, 429].includes(status) && UNPAID.test(body)) return noCredit(service, message);
  if (status === 429 && service.model && OVER_ALLOWANCE.test(body)) return tooLong();
  if (status >= 500 && BUSY.test(body)) return new Setback('busy', said, waitMs);
  if (status === 429 || (status === 402 && waitMs)) return new Setback('rate-limit', said, waitMs);
  if (status === 401 || status === 403) return badKey(service, message);
  if (status === 402) return noCredit(service, message);
  if (status === 404 || status === 405) return notFound(service, message);
  if (service.model && (status === 413 || CONTEXT_EXCEEDED.test(body))) return tooLong();
  if (status === 408) return new Setback('timeout', said, waitMs);
  if (status >= 500) return new Setback('server', said, waitMs);
  return new ResearchError('failed', 'request-refused', said);
}

export function explainFailure(service: Service, error: unknown): Error {
  if (error instanceof ResearchError) return error;
  if (error instanceof Refusal) return service.explain?.(error) ?? explainRefusal(service, error);
  if (error instanceof ConnectionFailure) {
    const where = `${service.name} at ${new URL(service.baseUrl).origin}`;
    const fix = `Check the network, HTTPS_PROXY and ${service.urlSetting}.`;
    return new Setback('connection', `Could not reach ${where} (${error.message}). ${fix}`);
  }
  const reason = oneLine(error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)).slice(0, 300);
  const message = `${service.name} sent a reply of an unknown shape (${reason}). Check ${service.urlSetting}.`;
  return new ResearchError('failed', 'provider-bad-reply', message);
}
