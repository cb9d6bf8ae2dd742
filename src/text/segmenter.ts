// Cuts prose into sentences with sentencex, and with the platform's own rules where that cannot.
import { createRequire } from 'node:module';

type Segment = (text: string) => string[];

/** The platform ends a sentence at each of these. */
const ENDS_IN_ABBREVIATION =
  /(?:^|[\s(.])(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|Gen|Sen|Rep|Gov|No|Figs?|Vol|Sec|Eq|pp?|vs|cf|al|approx|e\.g|i\.e|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\. *$/u;

export function platformSegment(text: string): string[] {
  const sentences: string[] = [];
  for (const { segment: part } of new Intl.Segmenter('en', { granularity: 'sentence' }).segment(text)) {
    const goesOn = ENDS_IN_ABBREVIATION.test(sentences.at(-1)?.slice(-12) ?? '');
    sentences.push(goesOn ? sentences.pop() + part : part);
  }
  return sentences;
}

function loadSegmenter(): Segment {
  try {
    const sentencex = createRequire(import.meta.url)('sentencex') as {
      segment(language: string, text: string): string[];
    };
    return (text) => sentencex.segment('en', text);
  } catch {
    // It has no binary for musl, for glibc before 2.34 or for Windows on Arm.
    return platformSegment;
  }
}

let preferred: Segment | undefined;

/** The text's sentences, in order. Never throws. */
export function segment(text: string): string[] {
  preferred ??= loadSegmenter();
  try {
    return preferred(text);
  } catch {
    // sentencex panics on some punctuation, and no page may fail a run.
    return platformSegment(text);
  }
}
