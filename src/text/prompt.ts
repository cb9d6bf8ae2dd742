// Pieces of prompts.
import { HIDDEN_TAGS, oneLine } from './text.ts';

const OUR_TAGS = [
  'asked',
  'clarifications',
  'draft',
  'earlier',
  'evidence',
  'faults',
  'fields',
  'findings',
  'known',
  'notes',
  'outline',
  'pages',
  'paragraphs',
  'plan',
  'purpose',
  'question',
  'repeats',
  'report',
  'search',
  'searches',
  'statements',
  'style',
  'summary',
] as const;
const OUR_TAG = new RegExp(`<(?=/?(?:${OUR_TAGS.join('|')})\\b)`, 'gi');

/** Wraps text that is not ours, so that it cannot close its tag or open another. Empty text gives nothing. */
export const tagged = (tag: (typeof OUR_TAGS)[number], text: string | undefined): string =>
  text?.trim() ? `<${tag}>\n${text.replace(HIDDEN_TAGS, '').trim().replace(OUR_TAG, '‹')}\n</${tag}>` : '';

export const bulleted = (items: string[]): string => items.map((item) => `- ${oneLine(item)}`).join('\n');

export const joined = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n');
