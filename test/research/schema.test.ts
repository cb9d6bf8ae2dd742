import { describe, expect, it } from 'vitest';
import { readDataSchema } from '../../src/domain/data-schema.ts';
import { fieldLines } from '../../src/domain/data-shape.ts';
import { parseRequest } from '../../src/domain/parse-request.ts';
import { loop, refusing, runLoop } from './ports.ts';
import { codesOf, idOf } from './support.ts';
import { HOSTS, notingAll } from './tables.ts';

const documents = Object.fromEntries(HOSTS.map(({ title, markdown }) => [title, markdown]));
const object = (properties: object, required: string[] = []) => ({ type: 'object', properties, required });
const [text, number] = [{ type: 'string' }, { type: 'number' }];
const optionsOf = (schema: object) => ({ query: 'What do the hosts cost?', schema: JSON.stringify(schema) });

/** `proposal` gets a function that cites the quote with some words. */
const worldOf = (proposal) => ({
  documents,
  answers: {
    note: notingAll,
    judge: refusing(/Invented/),
    'fill-data': (call) => ({ data: proposal((value, words) => ({ value, findingIds: [idOf(call, words)] }), call) }),
  },
});
const fill = (schema: object, proposal) => runLoop(optionsOf(schema), worldOf(proposal));

describe('a schema', () => {
  it('is planned for, filled, and has the learnings of each value', async () => {
    const host = object({ name: text, 'price/month': { ...number, description: 'in crowns' }, phone: text }, ['name']);
    const schema = { ...object({ hosts: { type: 'array', items: { $ref: '#/$defs/host' } } }), $defs: { host } };
    const run = await fill(schema, (cite) => ({
      hosts: [
        { name: cite('Invented', 'is 14'), 'price/month': cite(99, 'is 14') },
        { name: cite('Birchley', 'is 22'), 'price/month': cite(22, 'is 22'), phone: { value: null } },
      ],
    }));
    expect(run.data).toEqual({ hosts: [{ name: 'Birchley', 'price/month': 22 }] });
    expect(Object.keys(run.basis)).toEqual(['/hosts/0/name', '/hosts/0/price~1month']);
    const [id] = run.basis['/hosts/0/price~1month'];
    expect(run.learnings.find((one) => one.id === id).quote).toBe('The monthly price of Birchley is 22 crowns.');
    expect(run.report).toContain(`| \`/hosts/0/price~1month\` | 22[^${id}] |`);
    expect(codesOf(run)).toEqual(['values-dropped']);
    expect(run.callsTo('plan')[0].input).toContain('- /hosts/*/price~1month (in crowns)');
    expect(run.callsTo('judge').some(({ input }) => input.includes('| Birchley | 22 |'))).toBe(true);
  });

  it('gets null for a required value that no source gives, with a warning', async () => {
    const schema = object({ price: number, phone: text, fax: { type: ['string', 'null'] }, v: { const: 2 } }, [
      'phone',
      'fax',
      'v',
    ]);
    const run = await fill(schema, (cite) => ({ price: cite(14, 'is 14'), phone: { value: '555', findingIds: [] } }));
    expect(run.data).toEqual({ price: 14, phone: null, fax: null, v: 2 });
    expect(run.warnings.find(({ code }) => code === 'schema-unmet').message).toMatch(/: “\/phone must be string”\. /);
  });

  it('has a value that breaks a rule proposed again, and left out if it still does', async () => {
    const schema = object({ code: { ...text, pattern: '^\\d+\\-?$' }, town: { enum: ['Oslo'] } });
    const run = await fill(schema, (cite, { input }) => ({
      code: cite(input.includes('must match pattern') ? '30' : '30 days', '30 days'),
      town: cite('Birchley', 'three towns'),
    }));
    expect(run.data).toEqual({ code: '30' });
    expect(codesOf(run)).toEqual(['values-dropped']);
  });

  it('fills maps, tuples and bounded lists', async () => {
    const schema = object({
      prices: { type: 'object', additionalProperties: number },
      pair: { type: 'array', prefixItems: [text, { anyOf: [number, { type: 'null' }] }] },
      names: { type: 'array', items: text, maxItems: 2, uniqueItems: true },
    });
    const run = await fill(schema, (cite) => ({
      prices: [{ name: 'Aldmoor', entry: cite(14, 'is 14') }],
      pair: { 0: cite('Aldmoor', 'is 14') },
      names: ['Aldmoor', 'Aldmoor', 'Birchley', 'crowns'].map((name) => cite(name, name)),
    }));
    expect(run.data).toEqual({ prices: { Aldmoor: 14 }, pair: ['Aldmoor', null], names: ['Aldmoor', 'Birchley'] });
    expect(Object.keys(run.basis)).toEqual(['/prices/Aldmoor', '/pair/0', '/names/0', '/names/1']);
    expect(run.warnings).toEqual([]);
  });

  it('leaves the run partial when its filling is lost, and is filled when that is continued', async () => {
    let isDown = true;
    const world = worldOf((cite) => (isDown ? 'nonsense' : { price: cite(14, 'is 14') }));
    const run = loop(optionsOf(object({ price: number })), world);
    expect(await run.attempt()).toMatchObject({ status: 'partial', data: null, basis: {} });
    isDown = false;
    expect(await run.attempt()).toMatchObject({ status: 'completed', data: { price: 14 } });
  });

  it('that holds itself is filled one level deep', () => {
    const { shape } = readDataSchema(
      JSON.stringify(object({ name: text, parts: { type: 'array', items: { $ref: '#' } } })),
    );
    expect(fieldLines(shape)).toEqual(['/name', '/parts/*/name']);
  });

  it.each(['draft-04/schema#', 'draft-07/schema#', 'draft/2019-09/schema', 'draft/2020-12/schema'])(
    'may be of %s',
    (draft) => {
      const schema = { $schema: `https://json-schema.org/${draft}`, ...object({ day: { ...text, format: 'date' } }) };
      const { misfitsOf } = readDataSchema(JSON.stringify(schema));
      expect([{ day: '2025-02-28' }, { day: '2025-02-30' }].map((data) => misfitsOf(data).length)).toEqual([0, 1]);
    },
  );

  it('cannot hang the process with a pattern', () => {
    const { misfitsOf } = readDataSchema(JSON.stringify({ ...text, pattern: '^(a+)+$' }));
    expect(() => misfitsOf(`${'a'.repeat(60)}!`)).toThrow('Simplify its patterns');
  });

  const doubling = Object.fromEntries(
    Array.from({ length: 30 }, (_, at) => [
      at,
      at < 29 ? { allOf: [0, 1].map(() => ({ $ref: `#/$defs/${at + 1}` })) } : text,
    ]),
  );
  it.each([
    ['{"type": ', 'schema is not JSON'],
    ['[]', 'schema must be a JSON Schema'],
    [object({ a: { type: 'strng' } }), 'schema is not a valid JSON Schema: /properties/a/type must be equal to one of'],
    [object({ a: { ...text, pattern: '(' } }), 'Invalid regular expression'],
    [object({ a: { $ref: 'https://schemas.example/a.json' } }), "can't resolve reference"],
    [{ name: 'string' }, 'schema names nothing to fill'],
    [{ $ref: '#/$defs/0', $defs: doubling }, 'more than 500 parts'],
    [' '.repeat(20_000).concat('{}'), 'at most 20,000 characters'],
  ])('is refused by name (%#)', (schema, message) => {
    const given = typeof schema === 'string' ? schema : JSON.stringify(schema);
    expect(() => parseRequest({ query: 'What?', schema: given })).toThrow(message);
  });
});
