import { estimateTokens } from '../../../text/text.ts';
import type { Analyst } from '../analyst.ts';
import { assess } from './assess.ts';
import { briefOf } from './brief.ts';
import { dataClerk } from './data.ts';
import { type Desk, EFFORTS } from './desk.ts';
import { note } from './note.ts';
import { plan } from './plan.ts';
import { findRepeats } from './repeats.ts';
import { revise } from './revise.ts';
import { tableClerk } from './table.ts';
import { translate } from './translate.ts';
import { write } from './write.ts';

const WHOLE_READING_TOKENS = 16_000;
/** Against the search's best passage. */
const RELEVANCE_FLOOR = 0.25;

/** Asks a model. Each step is a file here, with its prompt beside its schema. */
export function createModelAnalyst({
  clarifyingQuestions,
  earlierQuestions,
  ...given
}: Omit<Desk, 'brief' | 'readingRoom'> & { clarifyingQuestions: string[]; earlierQuestions?: string[] }): Analyst {
  const brief = briefOf(given.run, clarifyingQuestions, new Date(), earlierQuestions);
  const readingRoom = Math.max(500, Math.floor(given.stages.research.model.contextTokens / 2 - estimateTokens(brief)));
  const desk = { ...given, brief, readingRoom };
  const { pages, readingTokens } = EFFORTS[given.run.request.effort];
  return {
    reading: {
      pages,
      tokens: Math.min(readingTokens, readingRoom),
      floor: RELEVANCE_FLOOR,
      wholeTokens: Math.min(WHOLE_READING_TOKENS, readingRoom),
    },
    clerk: { ...tableClerk(desk), ...dataClerk(desk) },
    plan: (request) => plan(desk, request),
    note: (request) => note(desk, request),
    assess: (request) => assess(desk, request),
    write: (commission) => write(desk, commission),
    findRepeats: (manuscript) => findRepeats(desk, manuscript),
    revise: (...draft) => revise(desk, ...draft),
    translate: (language) => translate(desk, language),
  };
}
