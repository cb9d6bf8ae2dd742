// A REST client that holds every JSON reply to the OpenAPI document of the server that sent it.
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect } from 'vitest';
import type { Server } from './server.ts';

type Headers = Record<string, string>;

/** The document lets replies gain fields. Here a field that it does not describe is a fault. */
const closed = (schema: object) =>
  JSON.parse(JSON.stringify(schema), (key, value) =>
    value?.type === 'object' && value.properties && key !== 'properties'
      ? { additionalProperties: false, ...value }
      : value,
  );

export async function restClient(server: Server, user: Headers = {}) {
  const document = await (await server.request('/api/v1/openapi.json', { headers: user })).json();
  const ajv = addFormats(new Ajv2020({ keywords: ['components'] }));
  ajv.addSchema({ components: closed(document.components) }, 'api');
  /** The ids of the operations that have succeeded. */
  const used = new Set<string>();

  const validatorOf = (name: string) => ajv.getSchema(`api#/components/schemas/${name}`)!;
  function expectToFit(name: string, value: unknown) {
    const validate = validatorOf(name);
    expect(validate(value) ? [] : validate.errors, name).toEqual([]);
  }

  function operationAt(method: string, path: string) {
    const matches = (template: string) => new RegExp(`^${template.replace(/\{\w+\}/g, '[^/]+')}(\\?|$)`).test(path);
    return document.paths[Object.keys(document.paths).find(matches)!][method.toLowerCase()];
  }

  async function send(method: string, route: string, body?: unknown, init: RequestInit = {}) {
    const path = `/api/v1${route}`;
    const headers = { 'content-type': 'application/json', ...user, ...init.headers };
    const response = await server.request(path, { method, body: JSON.stringify(body), ...init, headers });
    const operation = response.ok ? operationAt(method, path) : undefined;
    const described = operation ? operation.responses[response.status] : document.components.responses.Refusal;
    const content = described.content[response.headers.get('content-type')!];
    expect(content, `${method} ${route}: ${response.status} ${response.headers.get('content-type')}`).toBeDefined();
    if (operation) used.add(operation.operationId);
    const json = content.schema && (await response.json());
    if (json) expectToFit(content.schema.$ref.split('/').at(-1), json);
    return { status: response.status, headers: response.headers, json, response };
  }

  /** Starts or continues a run, and waits for it. */
  async function finish(route: string, body?: object) {
    const { status, json } = await send('POST', route, body);
    expect([status, json.error]).toEqual([202, undefined]);
    return (await send('GET', `/runs/${json.runId}?waitSeconds=100`)).json;
  }

  return { document, used, send, finish, validatorOf, expectToFit };
}

export type RestClient = Awaited<ReturnType<typeof restClient>>;

export const eventsIn = (stream: string) =>
  [...stream.matchAll(/^event: (\w+)\ndata: (.*)\n\n/gm)].map(([, event, data]) => ({ event, data: JSON.parse(data) }));
