// A title, a heading, a column's name or an open question has no citation, so it must bring no fact of its own.

import type { Judge } from '../checks/judge.ts';
import type { Learning } from '../domain/result.ts';
import { bm25 } from '../text/rank.ts';
import { termsOf } from '../text/terms.ts';
import { ADDRESS, plainText } from '../text/text.ts';
import type { Outline } from './analyst.ts';

const CLAIMS_PER_LABEL = 2;

export const evidenceOf = ({ quote, context }: Pick<Learning, 'quote' | 'context'>): string =>
  `(${context}) ${plainText(quote)}`;

/** Whether the text has a figure that is nowhere in the evidence or the question, or any address. */
export function bringsItsOwnFigures(text: string, learnings: Learning[], question: string): boolean {
  const figuresIn = (source: string): string[] => source.replace(/(?<=\d)[,.](?=\d)/g, '').match(/\d+/g) ?? [];
  const known = new Set([question, ...learnings.map(evidenceOf)].flatMap(figuresIn));
  return ADDRESS.test(text) || figuresIn(text).some((figure) => !known.has(figure));
}

/** All that code can ask of a label when there is no judge. */
export function usesKnownWords(text: string, learnings: Learning[], question: string): boolean {
  const known = new Set([question, ...learnings.map(evidenceOf)].flatMap(termsOf));
  return termsOf(text).every((term) => known.has(term));
}

/** The outline without the labels that state or presuppose what the findings do not. */
export async function vetLabels(
  outline: Outline,
  learnings: Learning[],
  question: string,
  judge: Judge,
): Promise<Outline> {
  const labels = [outline.title, ...outline.sections.map(({ heading }) => heading), ...outline.openQuestions].filter(
    Boolean,
  );
  const documents = learnings.map(({ claim }) => termsOf(claim));
  const pairs = labels.map((label) => {
    const scores = bm25(termsOf(label), documents);
    const nearest = [...learnings.entries()].sort(([a], [b]) => (scores[b] ?? 0) - (scores[a] ?? 0));
    return { claim: label, evidence: nearest.slice(0, CLAIMS_PER_LABEL).map(([, { claim }]) => claim) };
  });
  const verdicts = await judge(pairs);
  const isSound = (label: string): boolean =>
    verdicts ? verdicts[labels.indexOf(label)] === 'supported' : usesKnownWords(label, learnings, question);
  return {
    ...outline,
    title: isSound(outline.title) ? outline.title : '',
    sections: outline.sections.map((section) => (isSound(section.heading) ? section : { ...section, heading: '' })),
    openQuestions: outline.openQuestions.filter(isSound),
  };
}
