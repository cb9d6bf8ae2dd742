// The sentences that code puts into a report about the report itself. They claim nothing that a source could back.
import { filled, type Labels } from './labels.ts';
import { KNOWN_LABELS } from './translations.ts';

const NOTES = [
  'legend',
  'unjudged',
  'byAgent',
  'partial',
  'ownCode',
  'confidenceMeans',
  'noChange',
  'noChangeInPart',
  'noRows',
  'partlyAnswered',
] as const;
const LEVELS = ['high', 'medium', 'low'] as const;

const notesOf = (labels: Labels): string[] => [
  ...NOTES.flatMap((name) => labels[name].split(/(?<=\.) /)),
  ...LEVELS.map((level) => `${filled(labels.confidence, labels[level])}.`),
];

/** A typeset report has other apostrophes and spaces. */
const lettersOf = (sentence: string): string => sentence.replace(/[^\p{L}\p{N}]/gu, '');

const OWN = new Set(KNOWN_LABELS.flatMap(notesOf).map(lettersOf));

export const isOwnNote = (sentence: string): boolean => OWN.has(lettersOf(sentence));
