/** The words that code puts into a report. `{0}` and `{1}` stand for values. A model translates them. */
export const ENGLISH_LABELS = {
  sourcesUsed: '{0} of {1} sources used',
  threshold: 'quality threshold {0}',
  tokens: '{0} tokens',
  costUnknown: 'cost unknown',
  legend: "A sentence without a footnote is the writer's own reasoning.",
  unjudged: 'No model checked this text against its quotes. Only its figures and citations were checked.',
  partial: 'This report is partial.',
  ownCode: "The writer's own code, not from a source and not run.",
  part: 'Part {0}',
  summary: 'Summary',
  confidence: 'Confidence: {0}',
  confidenceMeans: 'Confidence rates only the standing of the sources and their agreement.',
  high: 'high',
  medium: 'medium',
  low: 'low',
  disagreements: 'Disagreements',
  oneSource: 'One source',
  anotherSource: 'Another',
  openQuestions: 'Open questions',
  partlyAnswered: 'Partly answered.',
  searchedFor: 'Searched for: {0}',
  sources: 'Sources',
  authoritative: 'Authoritative',
  reputable: 'Reputable',
  neutral: 'Neutral',
  questionable: 'Questionable',
  score: 'score {0}',
  published: 'published {0}',
  undated: 'undated',
  onlyStart: 'only its start was read',
  onlyAbstract: 'only its abstract was read',
  retracted: 'Retracted',
  transcribed: "a model's transcription of an image",
  changedSince: 'What changed since {0}',
  added: 'New',
  changed: 'Changed',
  removed: 'Quotes that are gone',
  usedToSay: 'It used to say: {0}',
  noChange: 'Nothing new was found, and no quote is gone.',
  noChangeInPart: 'No change was found in what could be checked.',
  moved: 'It now stands under {0}. It used to stand under {1}.',
  notChecked: 'Not checked',
  unchecked: '{0} of {1} sources could not be checked. Their quotes stand as they were, and may be out of date.',
};

export const CLOSING_HEADINGS = [ENGLISH_LABELS.disagreements, ENGLISH_LABELS.openQuestions, ENGLISH_LABELS.sources];

export type Labels = typeof ENGLISH_LABELS;

export const filled = (label: string, ...values: (string | number)[]): string =>
  label.replace(/\{(\d)\}/g, (_, at) => String(values[at]));
