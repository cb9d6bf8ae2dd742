// What code can tell from a follow-up's words alone, in English. A model's planner judges the rest, in any language.
import type { Run } from '../domain/run.ts';
import { plainText } from '../text/text.ts';
import type { Earlier } from './earlier.ts';

const setOf = (words: string): Set<string> => new Set(words.split(/\s+/));

const ORDINALS = 'first second third fourth fifth sixth seventh eighth ninth tenth'.split(' ');
const FILLER = setOf(`a an the it its this that these those them all of in into to as on for with and just only now
  please can could would you me i us make put turn give show write say do be more less much very bit little up
  report answer above results findings text version form format section part point last one two three four five
  words sentence sentences paragraph paragraphs page ${ORDINALS.join(' ')}`);
const FORMS = setOf(`table tabular list bullet bullets bulleted points checklist outline timeline summary summarise
  summarize sum tldr shorter shorten short brief briefly briefer concise condense simpler simplify simple plain plainer
  rewrite rephrase reword reformat formal informal translate english german french spanish italian portuguese dutch
  chinese japanese korean`);
const DEPTH = setOf('go dig deeper further expand elaborate tell explain about detail details depth continue why');
const SECTION = new RegExp(`\\b(?:section|part) (\\d+)|\\b(${ORDINALS.join('|')}|last) (?:section|part)`, 'i');

const wordsOf = (query: string): string[] => query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
/** A small number counts words or sections. A large one may be a year. */
const isFiller = (word: string): boolean => FILLER.has(word) || /^\d{1,3}$/.test(word);

/** "Make it a table": it names a form, and no subject. */
export function asksOnlyForForm(query: string): boolean {
  const words = wordsOf(query).filter((word) => !isFiller(word));
  return words.length > 0 && words.every((word) => FORMS.has(word));
}

function headingMeant(query: string, report: string): string | undefined {
  const [, number, ordinal] = SECTION.exec(query.toLowerCase()) ?? [];
  const headings = [...report.matchAll(/^## (.+)/gm)].map(([, heading = '']) => plainText(heading));
  if (ordinal) return headings.at(ORDINALS.indexOf(ordinal));
  return number ? headings[Number(number) - 1] : undefined;
}

const namesSubject = (query: string): boolean =>
  wordsOf(query).some((word) => !isFiller(word) && !FORMS.has(word) && !DEPTH.has(word));

/** The run with a question that stands alone, for an analyst that can only match words. */
export function spelledOut(run: Run, earlier: Earlier | undefined): Run {
  if (!earlier) return run;
  const { query, search } = run.request;
  const mayShowReport = !earlier.isPrivate || search.every((name) => name === 'knowledge');
  const parts = [
    namesSubject(query) && query,
    mayShowReport && headingMeant(query, earlier.report),
    earlier.questions.find(namesSubject),
  ];
  return { ...run, request: { ...run.request, query: parts.filter(Boolean).join(' ') || query } };
}
