// The pages' names for things. A message that is written for every face is put into them before a page shows it.
import { BUDGETS } from '../../domain/errors.ts';
import type { Spell } from '../../domain/parse-options.ts';
import type { Budgets } from '../../domain/service.ts';

/** The form's fields, by the request option that each one sets. Errors name an option by its label. */
export const FIELD_LABELS = {
  query: 'Question',
  depth: 'Depth',
  breadth: 'Breadth',
  length: 'Length',
  search: 'Search',
  clarify: 'Ask me clarifying questions first',
  reviewPlan: 'Show me the plan first',
  attachments: 'Documents',
  from: 'Pages to read',
  goal: 'What it is for',
  domains: 'Only these sites',
  language: 'Language',
  mode: 'Kind of source',
  recency: 'Published in the last',
  effort: 'Effort',
  maxCost: 'Budget in US dollars',
  rows: 'Rows',
  columns: 'Columns',
  schema: 'JSON Schema',
} as const;

export const BUDGET_LABELS: Record<keyof Budgets, string> = {
  maxCost: FIELD_LABELS.maxCost,
  maxTokens: 'Budget in tokens',
  maxSeconds: 'Budget in seconds',
  maxPages: 'Budget in pages',
};

export const PLAN_LABEL = 'Sub-questions';

const LABELS: Record<string, string> = { ...FIELD_LABELS, ...BUDGET_LABELS, plan: PLAN_LABEL };
export const spellField: Spell = (option) => `“${LABELS[option] ?? option}”`;

const REWORDINGS: [RegExp, string][] = [
  [/ \(--[a-z-]+\)/g, ''],
  [/Set maxAgeDays to 0 to research it anew/, 'Press “Refresh” to bring it up to date'],
  [/Ask again with a higher one/, 'Resume the run with a higher one'],
  [/\bfrom (?=can hold only|must have at most)/, `${spellField('from')} `],
  [/Send the document in attachments/, `Choose the file under ${spellField('attachments')}`],
  [
    /Store documents with `add`, or search the web/,
    `Add ${spellField('attachments')}, or change ${spellField('search')}`,
  ],
  [/The domain and date filters/, `${spellField('domains')} and ${spellField('recency')}`],
  [/QUALITY_THRESHOLD/, "this server's least score for a source"],
  [/ in DEEP_RESEARCH_MAX_[A-Z]+/, ''],
  [/raise MCP_[A-Z_]+/, 'ask whoever runs this server to raise its limit'],
];
const BUDGET = new RegExp(`(?<=\\b[Tt]he )budget (${BUDGETS.join('|')})\\b|\\b(${BUDGETS.join('|')})\\b`, 'g');

/** A setting that only the operator can mend, such as a key, keeps its name. */
export const inFormWords = (message: string): string =>
  REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message).replace(
    BUDGET,
    (_whole, named?: string, bare?: string) => spellField(named ?? bare ?? ''),
  );
