// What the operations outside a run's request take, where several faces share it.
import { z } from 'zod';
import { requestSchema } from './request.ts';

/** Of a run or a watch. */
export const idField = z.string().trim().min(1).max(64);
export const waitSecondsField = z.number().min(0).max(3600);
export const markdownField = z.string().min(1).max(2_000_000);
export const titleField = z.string().max(500).optional().describe("The document's title; by default its first heading");

export const embedField = z
  .boolean()
  .default(false)
  .describe('Also send the text to the embedding model, to recall it by meaning');

export const recallSchema = z.strictObject({
  query: requestSchema.shape.query.describe('Words or a question to look for'),
  limit: z.number().int().min(1).max(50).default(10).describe('Most matches to return'),
});

export const pageSchema = z.strictObject({ pageId: z.number().int().describe("A source's or a match's pageId") });

export const verifySchema = z.strictObject({
  markdown: markdownField.describe('The report, with its citations'),
  ...requestSchema.pick({ backend: true, model: true }).shape,
});
