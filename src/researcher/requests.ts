// What each operation takes, beyond the schemas of `domain/`. The command line makes its flags from these.
import { z } from 'zod';
import { embedField, titleField } from '../domain/arguments.ts';
import { questionSchema } from '../domain/evaluation.ts';
import { askSchema, requestSchema, synthesisSchema } from '../domain/request.ts';
import { continuationSchema } from '../domain/service.ts';

const { shape } = requestSchema;
const detach = z.boolean().default(false).describe('Queue the run for a worker and print its id');
const name = z.string().trim().min(1);
const names = z.array(name).default([]);
const file = z.string().min(1);
const sources = z.array(file).min(1);

/** For a run that has output options of its own already. */
const saving = z.strictObject({
  save: shape.save,
  outputDir: shape.outputDir,
  formats: shape.formats.unwrap().optional().describe("Formats to save; by default the run's own"),
});

export const REQUESTS = {
  research: requestSchema.extend({ detach }),
  ask: askSchema.extend({ detach }),
  synthesize: synthesisSchema.extend({ query: shape.query.optional(), detach }),
  get: saving,
  list: z.strictObject({ limit: z.number().int().min(1).max(10_000).default(20).describe('Most runs to list') }),
  resume: saving.extend({ ...continuationSchema.shape, answers: shape.answers, detach }),
  refresh: saving.extend({ detach }),
  recall: z.strictObject({
    query: shape.query,
    limit: z.number().int().min(1).max(100).default(10).describe('Most matches to print'),
  }),
  add: z.strictObject({
    sources,
    embed: embedField,
  }),
  read: z.strictObject({ sources }),
  forget: z.strictObject({
    runIds: names.describe('A run, and the pages that only it read'),
    url: names.describe('A page, or a stored file or folder'),
    domain: names.describe('Every page of a host and its subdomains'),
    olderThan: z.number().min(0).optional().describe('Everything stored more than this many days ago'),
  }),
  backup: z.strictObject({ file, force: z.boolean().default(false).describe('Replace the file if it exists') }),
  restore: z.strictObject({ file }),
  verify: requestSchema
    .pick({ backend: true, model: true })
    .extend({ markdown: z.string().optional(), file: file.optional(), folder: file.optional() }),
  export: z.strictObject({
    runId: name.optional(),
    file: file.optional(),
    markdown: z.string().optional(),
    output: file.describe('The file to write. Its extension picks the format'),
    title: titleField,
  }),
  evaluate: requestSchema
    .omit({ query: true, clarify: true, answers: true, showThinking: true, save: true, outputDir: true, formats: true })
    .extend({
      questions: z.array(questionSchema).min(1),
      maxCost: shape.maxCost.describe('Hard budget in US dollars for each question'),
      budget: z.number().positive().describe('Required: US dollars for the whole file, earlier attempts included'),
      limit: z.number().int().positive().optional().describe('Take only this many questions'),
    }),
  work: z.strictObject({ concurrency: z.number().int().min(1).max(500).optional().describe('Most runs at once') }),
};

/** A JSON Schema may be given as the object, too. */
type WithSchemaObject<Input> = { [Name in keyof Input]: Name extends 'schema' ? Input[Name] | object : Input[Name] };

/** What a program passes to the operation of that name. */
export type RequestOf<Name extends keyof typeof REQUESTS> = WithSchemaObject<z.input<(typeof REQUESTS)[Name]>>;
