// Turns what went wrong with one try into an error that says what to do next.
import { z } from 'zod';
import { messageOf, ResearchError } from '../../domain/errors.ts';
import { oneLine } from '../../text/text.ts';

/** An outside service, as messages name it. */
export interface Service {
  name: string;
  baseUrl: string;
  urlSetting: string;
  apiKey?: string;
  keySetting?: string;
  /** The model that is called, and the setting that chose it. */
  model?: { name: string; setting: string };
  /** The meaning of a refusal that is particular to this service. The general rules take the rest. */
  explain?(refusal: Refusal): Error | undefined;
}

const errorBodySchema = z.union([
  z.object({ error: z.string() }).transform(({ error }) => error),
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ message: z.string() }).transform(({ message }) => message),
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

const SETBACK_CODES = {
  'rate-limit': 'rate-limited',
  timeout: 'provider-timeout',
  server: 'provider-error',
  connection: 'provider-unreachable',
} as const;

/** A failure that another try may get past. */
export class Setback extends ResearchError {
  readonly reason: keyof typeof SETBACK_CODES;
  readonly waitMs: number | undefined;

  constructor(reason: Setback['reason'], message: string, waitMs?: number) {
    super('transient', SETBACK_CODES[reason], message);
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
    `${name} has no credit left (${reason}). Add credit to the account of ${keySetting ?? urlSetting}, then resume.`,
  );

export function notFound({ name, model, urlSetting }: Service, reason: string): ResearchError {
  if (!model)
    return new ResearchError('fatal', 'bad-endpoint', `${name} was not found (${reason}). Check ${urlSetting}.`);
  const fix = `Name a current model in ${model.setting}, or check ${urlSetting}.`;
  return new ResearchError('fatal', 'model-not-found', `${name} does not serve ${model.name} (${reason}). ${fix}`);
}

const CONTEXT_EXCEEDED =
  /context[ _](length|size|window)|exceeds the maximum number of tokens|prompt is too long|too many tokens/i;

function explainRefusal(service: Service, { status, message, body, waitMs }: Refusal): Error {
  const said = `${service.name} answered ${message.replace(/[.!?]?$/, (stop) => stop || '.')}`;
  if (status === 429 || (status === 402 && waitMs)) return new Setback('rate-limit', said, waitMs);
  if (status === 401 || status === 403) return badKey(service, message);
  if (status === 402) return noCredit(service, message);
  if (status === 404 || status === 405) return notFound(service, message);
  if (service.model && (status === 413 || CONTEXT_EXCEEDED.test(body))) {
    return new ResearchError('failed', 'context-exceeded', `The prompt is too long for ${service.model.name}: ${said}`);
  }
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
