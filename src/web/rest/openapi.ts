// Describes the table of operations in OpenAPI 3.1, whose schemas are the JSON Schema that zod writes.
import { z } from 'zod';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../domain/package-info.ts';
import { SHARING_RULE } from '../../domain/privacy.ts';
import { API_PATH } from '../context.ts';
import { NO_FIELDS, type Operation } from './operation.ts';
import { NAMED, refusal } from './replies.ts';

const uri = (id: string): string => `#/components/schemas/${id}`;

/** Read as input, an option with a default is not required, and a reply may have fields that a later release adds. */
const CONVERSION = {
  io: 'input',
  override({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
    if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    if (jsonSchema.format === 'date-time') delete jsonSchema.pattern;
  },
} as const;

function jsonContent(schema: z.ZodType): object {
  const id = NAMED.get(schema)?.id;
  if (!id) throw new Error('A body or a reply has no name. Wrap its schema in named().');
  return { 'application/json': { schema: { $ref: uri(id) } } };
}

function parametersOf(schema: z.ZodObject, place: 'path' | 'query'): object[] {
  const { properties = {}, required = [] } = z.toJSONSchema(schema, CONVERSION);
  return Object.entries(properties).map(([name, field]) => {
    const { description, ...schema } = field as z.core.JSONSchema.BaseSchema;
    return { name, in: place, required: required.includes(name), description, schema };
  });
}

function describe({ id, summary, description, params, query, body, reply, status }: Operation): object {
  const content =
    'mediaTypes' in reply ? Object.fromEntries(reply.mediaTypes.map((type) => [type, {}])) : jsonContent(reply);
  const location = { description: 'The path of the run', schema: { type: 'string' } };
  const success = status
    ? { description: 'Accepted. Get the run for its result', headers: { Location: location }, content }
    : { description: 'Done', content };
  return {
    operationId: id,
    summary,
    description,
    parameters: [...parametersOf(params, 'path'), ...parametersOf(query, 'query')],
    ...(body !== NO_FIELDS && { requestBody: { required: !body.safeParse({}).success, content: jsonContent(body) } }),
    responses: { [status ?? 200]: success, default: { $ref: '#/components/responses/Refusal' } },
  };
}

export function openApiDocument(
  operations: Operation[],
  { needsToken }: { needsToken: boolean },
): Record<string, unknown> {
  const paths: Record<string, object> = {};
  for (const operation of operations) {
    const path = API_PATH + operation.path;
    paths[path] = { ...paths[path], [operation.method.toLowerCase()]: describe(operation) };
  }
  const schemas = Object.entries(z.toJSONSchema(NAMED, { ...CONVERSION, uri }).schemas);
  return {
    openapi: '3.1.0',
    info: { title: PACKAGE_NAME, version: PACKAGE_VERSION, description: SHARING_RULE },
    security: needsToken ? [{ token: [] }] : [],
    paths,
    components: {
      schemas: Object.fromEntries(schemas.map(([id, { $schema, $id, ...schema }]) => [id, schema])),
      responses: {
        Refusal: {
          description:
            'Bad input is 400. Also 401, 403, 404, 405, 413 and 429; 422 for work that could not be done; 500 and 503',
          content: jsonContent(refusal),
        },
      },
      securitySchemes: { token: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' } },
    },
  };
}
