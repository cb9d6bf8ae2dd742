// One row of the REST API's table. Its route, its validation and its entry in the OpenAPI document all come from it.
import { z } from 'zod';
import type { App } from '../../app.ts';
import type { Caller } from '../../domain/service.ts';
import type { WebContext } from '../context.ts';
import type { Patience } from './patience.ts';

export const NO_FIELDS = z.strictObject({});

type NoFields = typeof NO_FIELDS;
type Schema = z.ZodObject;

export interface Exchange<Params = never, Query = never, Body = never> {
  params: Params;
  query: Query;
  body: Body;
  app: App;
  caller: Caller;
  c: WebContext;
  patience: Patience;
}

/** A reply that is not JSON. */
interface Media {
  mediaTypes: string[];
}

interface About {
  /** Its `operationId`, which generated clients name their methods after. */
  id: string;
  method: 'GET' | 'POST' | 'DELETE';
  /** Under the API's root, with parameters as in `/runs/{runId}`. */
  path: string;
  summary: string;
  description?: string;
  /** 200 if unset. */
  status?: 202;
  /** A GET counts against the allowance for reading, unless it is this. */
  costly?: true;
}

interface Definition<Params extends Schema, Query extends Schema, Body extends Schema, Reply> extends About {
  params?: Params;
  query?: Query;
  body?: Body;
  reply: Reply;
  run(
    exchange: Exchange<z.output<Params>, z.output<Query>, z.output<Body>>,
  ): Promise<Reply extends z.ZodType ? z.input<Reply> : Response>;
}

export interface Operation extends About {
  params: Schema;
  query: Schema;
  body: Schema;
  reply: z.ZodType | Media;
  run(exchange: Exchange<unknown, unknown, unknown>): Promise<unknown>;
}

/** The compiler holds `run` to the schemas beside it. */
export const defineOperation = <
  Reply extends z.ZodType | Media,
  Params extends Schema = NoFields,
  Query extends Schema = NoFields,
  Body extends Schema = NoFields,
>(
  definition: Definition<Params, Query, Body, Reply>,
): Operation => ({ params: NO_FIELDS, query: NO_FIELDS, body: NO_FIELDS, ...definition });
