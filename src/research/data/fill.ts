// Fills the user's JSON Schema from a run's evidence, and adds the values to its report.
import { type DataSchema, readDataSchema } from '../../domain/data-schema.ts';
import { type Notice, noticeOf } from '../../domain/errors.ts';
import type { Section } from '../../domain/report.ts';
import { codeSpan, literal } from '../../report/inline.ts';
import type { Labels } from '../../report/labels.ts';
import { uncited } from '../../report/structure.ts';
import type { Value } from '../analysts/clerk.ts';
import type { Citable, Evidence } from '../findings.ts';
import { named } from '../outcome.ts';
import { type Ports, unlessLost } from '../ports.ts';
import { citablesOf } from '../write/citables.ts';
import { checkedValues, warnOfDroppedValues } from '../write/values.ts';
import type { Written } from '../write/write.ts';
import { type Assembled, assemble } from './assemble.ts';

export interface FilledData extends Assembled {
  citables: Citable[];
  unjudged?: Notice;
  /** Why it is empty, if its filling was lost. */
  unfilled?: Notice;
}

function misfitting({ shape, misfitsOf }: DataSchema, values: Value[]): Map<Value, string> {
  const { data, placed } = assemble(shape, values);
  return new Map(
    misfitsOf(data).flatMap(({ pointer, problem }) => {
      const value = placed.get(pointer);
      return value ? [[value, `It ${problem}.`] as const] : [];
    }),
  );
}

/** A value is never invented to satisfy the schema, so what the schema demands and no source gives is named instead. */
function warnIfUnmet({ context }: Ports, { misfitsOf }: DataSchema, { data }: Assembled): void {
  const unmet = data === null ? [] : misfitsOf(data).map(({ pointer, problem }) => `${pointer || '/'} ${problem}`);
  const message =
    data === null
      ? 'No source gives any value that the schema asks for, so data is null.'
      : `No source gives all that the schema demands, and nothing is guessed, so data falls short of it: ${named(unmet)}. Make those parts optional, or add sources.`;
  if (data === null || unmet.length > 0) context.warn({ code: 'schema-unmet', message });
}

/** Undefined for a run with no schema. */
export async function fillData(ports: Ports, evidence: Evidence): Promise<FilledData | undefined> {
  const { clerk } = ports.analyst;
  if (!ports.run.request.schema || !clerk) return undefined;
  const schema = readDataSchema(ports.run.request.schema);
  const citables = await citablesOf(ports, evidence);
  const fill = async (): Promise<FilledData> => {
    const { values, dropped, unjudged } = await checkedValues(ports, {
      name: 'data',
      citables,
      propose: (request) => clerk.fillData({ ...request, shape: schema.shape }),
      refuse: (proposed) => misfitting(schema, proposed),
    });
    // Taking one value out can move another into a place where it does not fit.
    const misfits = misfitting(schema, values);
    const assembled = assemble(
      schema.shape,
      values.filter((value) => !misfits.has(value)),
    );
    warnOfDroppedValues(ports, dropped + misfits.size, 'the data');
    warnIfUnmet(ports, schema, assembled);
    return { ...assembled, citables, unjudged };
  };
  return fill().catch(
    unlessLost(ports, (error) => ({ ...assemble(schema.shape, []), citables, unfilled: noticeOf(error) })),
  );
}

/** The report gains a last section with each value and its footnotes, so that every one has its learnings. */
export function withData(written: Written, filled: FilledData | undefined, labels: Labels): Written {
  if (!filled) return written;
  const { data, citables, unjudged, unfilled } = filled;
  const values = [...filled.placed].map(([pointer, { value, ids }]) => {
    return { pointer, text: literal(String(value)), ids: ids.map((id) => written.citables.length + id) };
  });
  const rows = values.map(({ pointer, text, ids }) => [uncited(codeSpan(pointer || '/')), { text, ids }]);
  const section: Section = {
    heading: uncited(labels.data),
    blocks: [{ kind: 'table', rows: [[uncited(labels.field), uncited(labels.value)], ...rows] }],
  };
  return {
    ...written,
    report: { ...written.report, sections: [...written.report.sections, ...(rows.length > 0 ? [section] : [])] },
    citables: [...written.citables, ...citables],
    unjudged: written.unjudged ?? unjudged,
    losses: [...(written.losses ?? []), ...(unfilled ? [{ what: 'The schema was not filled', cause: unfilled }] : [])],
    fields: (numbersOf) => ({
      ...written.fields?.(numbersOf),
      data,
      basis: Object.fromEntries(values.map(({ pointer, ids }) => [pointer, numbersOf(ids)])),
    }),
  };
}
