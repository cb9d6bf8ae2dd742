import { z } from 'zod';
import { LONGEST_SUB_QUESTION, MOST_SUB_QUESTIONS } from './plan.ts';
import {
  BACKENDS,
  type Backend,
  type CustomName,
  HOSTED_PROVIDERS,
  type HostedProvider,
  isCustom,
  WEB_SEARCHES,
  type WebSearchName,
} from './provider-names.ts';
import { LONGEST_NAME, LONGEST_SCHEMA, MOST_COLUMNS, MOST_ROWS, TABLE_FORMATS } from './table.ts';

export const FORMATS = ['md', 'pdf', 'docx', 'html', 'json', ...TABLE_FORMATS, 'bib', 'ris'] as const;

export type Format = (typeof FORMATS)[number];

const level = z.number().int().min(1).max(5);
const texts = z.array(z.string());
const names = z.array(z.string().max(LONGEST_NAME));

type SearchName = WebSearchName | 'knowledge';

const backendName = (custom: CustomName[] = []): z.ZodType<Backend, Backend> => z.enum([...BACKENDS, ...custom]);
const searchName = (custom: CustomName[] = []): z.ZodType<SearchName, SearchName> =>
  z.enum([...WEB_SEARCHES, 'knowledge', ...custom]);

/** The one definition of the request options. Every face derives its flags, schemas and help from it. */
export const requestSchema = z.strictObject({
  query: z.string().trim().min(2).max(8000).describe('The question to research'),
  depth: level.default(2).describe('Levels of follow-up searches, 1-5'),
  breadth: level.default(3).describe('Searches at the first level, 1-5'),
  existingLearnings: texts.default([]).describe('What you know already. Guides the plan; never cited as evidence'),
  goal: z.string().max(2000).optional().describe('What the research is for'),
  systemPrompt: z.string().max(2000).optional().describe('A persona or house style for the report'),
  clarify: z.boolean().default(false).describe('Ask up to three clarifying questions first'),
  answers: texts.optional().describe('Answers to the clarifying questions, in order'),
  followUp: z.string().trim().max(64).optional().describe('Id of a run to go on from, with its evidence and sources'),
  reviewPlan: z.boolean().optional().describe('Stop before any search, with the plan and an estimate'),
  plan: z
    .array(z.string().trim().min(2).max(LONGEST_SUB_QUESTION))
    .max(MOST_SUB_QUESTIONS)
    .optional()
    .describe("Sub-questions to research, in place of the planner's"),
  language: z.string().trim().min(2).max(60).optional().describe("The report's language; by default the query's"),
  length: z
    .enum(['brief', 'standard', 'long'])
    .default('standard')
    .describe('About 400, 1,500 or 5,000-12,000 words, as the evidence allows'),
  rows: names
    .max(MOST_ROWS)
    .optional()
    .describe("A table's rows; by default one for each document, or found by the run"),
  columns: names.max(MOST_COLUMNS).optional().describe('Fill a table: what to find out about each row, cell by cell'),
  schema: z.string().max(LONGEST_SCHEMA).optional().describe('A JSON Schema, to be filled as data, with evidence'),
  effort: z.enum(['low', 'medium', 'high']).default('medium').describe('How much the model reads and reasons'),
  showThinking: z.boolean().default(false).describe("Return the model's reasoning apart from the answer"),
  backend: backendName().optional().describe('Model provider for this call; none writes an evidence digest'),
  model: z.string().trim().min(1).max(200).optional().describe('Model for this call'),
  search: z.array(searchName()).optional().describe('Where to search. knowledge is everything stored, with no network'),
  from: texts.default([]).describe('Files, folders or URLs to research. Alone: only these. With search: these too'),
  attachments: z
    .array(z.strictObject({ name: z.string().min(1).max(255), base64: z.string() }))
    .default([])
    .describe('Documents sent inline, used like from'),
  mode: z.enum(['web', 'academic', 'sec']).default('web').describe('Kind of source'),
  domains: texts
    .max(20)
    .default([])
    .describe('Hosts or full URLs to allow, or, each with a - prefix, to deny. sec adds SEC filings'),
  recency: z
    .enum(['hour', 'day', 'week', 'month', 'year'])
    .optional()
    .describe('Only pages published within the last…'),
  after: z.string().optional().describe('Only pages published on or after this date (YYYY-MM-DD)'),
  before: z.string().optional().describe('Only pages published on or before this date (YYYY-MM-DD)'),
  maxAgeDays: z.number().min(0).default(7).describe('Reuse searches, pages and runs this fresh; 0 reads all anew'),
  maxCost: z.number().positive().optional().describe('Hard budget in US dollars'),
  maxTokens: z.number().int().positive().optional().describe('Hard budget in model tokens'),
  maxSeconds: z.number().positive().optional().describe('Hard budget in seconds'),
  maxPages: z.number().int().positive().default(150).describe('Hard budget in pages fetched'),
  save: z.boolean().default(true).describe('Save the report to a file'),
  outputDir: z.string().min(1).optional().describe('Folder for saved reports'),
  formats: z.array(z.enum(FORMATS)).min(1).default(['md']).describe('Formats to save'),
});

/**
 * The schema, also taking the custom providers that `input` names. They are on no list of choices, since only the
 * process that uses one knows whether it has it.
 */
export function admittingCustom<Schema extends z.ZodObject>(schema: Schema, input: unknown): Schema {
  const { backend, search } = Object(input);
  const [backends, searches] = [[backend].filter(isCustom), [search].flat().filter(isCustom)];
  return schema.extend({
    ...(backends.length > 0 && 'backend' in schema.shape && { backend: backendName(backends) }),
    ...(searches.length > 0 && 'search' in schema.shape && { search: z.array(searchName(searches)) }),
  }) as Schema;
}

/** A one-pass answer has no tree to shape. */
export const askSchema = requestSchema
  .omit({ depth: true, breadth: true, length: true, clarify: true, answers: true, reviewPlan: true, plan: true })
  .omit({ rows: true, columns: true })
  .extend({
    hosted: z.enum(HOSTED_PROVIDERS).optional().describe("Return this provider's own searched answer, unchecked"),
  });

/** A synthesis does no searching: it takes its material, and the options that shape a report or choose its model. */
export const synthesisSchema = requestSchema
  .omit({ depth: true, breadth: true, existingLearnings: true, clarify: true, answers: true, search: true })
  .omit({ mode: true, domains: true, recency: true, after: true, before: true, rows: true, columns: true })
  .omit({ followUp: true, reviewPlan: true, plan: true })
  .extend({
    runIds: texts.max(50).default([]).describe('Earlier runs whose findings to write from'),
    notes: texts.default([]).describe('Your own notes to write from'),
    from: requestSchema.shape.from.describe('Files, folders or URLs to write from'),
  });

/** Validated options with their defaults. `domains` are in normal form, and `after` and `before` are YYYY-MM-DD. */
export type RequestOptions = z.output<typeof requestSchema>;
export type Effort = RequestOptions['effort'];
export type Attachment = RequestOptions['attachments'][number];

/** The options as a run stores them, with the settings' choices filled in. An empty `search` means only `from`. */
export type ResolvedRequest = Omit<RequestOptions, 'attachments'> &
  Required<Pick<RequestOptions, 'backend' | 'search'>> & { attachments: { name: string }[] };

export type Task =
  | { kind: 'research' }
  | { kind: 'ask' }
  | { kind: 'guided' }
  | { kind: 'hosted'; provider: HostedProvider }
  | { kind: 'synthesize'; runIds: string[]; notes: string[] }
  | {
      kind: 'refresh';
      runId: string;
      /** It refreshes a quick answer, and stays one. */
      quick?: boolean;
      /** The earlier run's files that its submitter could not read again. */
      unreadIds?: number[];
      /** A watch's period. Each has a run of its own, which never continues an earlier one. */
      period?: string;
    };

export const isQuick = (task: Task): boolean => task.kind === 'ask' || (task.kind === 'refresh' && task.quick === true);

export const askTask = (hosted?: HostedProvider): Task =>
  hosted ? { kind: 'hosted', provider: hosted } : { kind: 'ask' };

/** The run that this one goes on from, if any. */
export const parentOf = ({
  task,
  request,
}: {
  task: Task;
  request: Pick<RequestOptions, 'followUp'>;
}): string | null => (task.kind === 'refresh' ? task.runId : (request.followUp ?? null));
