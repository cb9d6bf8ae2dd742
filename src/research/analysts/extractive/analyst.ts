import type { KnowledgeBase } from '../../../domain/knowledge.ts';
import { isQuick } from '../../../domain/request.ts';
import type { Run } from '../../../domain/run.ts';
import { literal } from '../../../report/inline.ts';
import { DIGEST_TITLE } from '../../../report/status-text.ts';
import { uncited } from '../../../report/structure.ts';
import { termsOf } from '../../../text/terms.ts';
import type { Analyst } from '../analyst.ts';
import { digestOf } from './digest.ts';
import { Question } from './question.ts';
import { bestQuotes } from './quotes.ts';
import { Trail } from './trail.ts';

const PAGES_READ = 5;
const READING_TOKENS = { low: 3000, medium: 6000, high: 12_000 };
/** A quick answer makes few searches, so it keeps more of each to choose from. */
const ENTRIES_PER_SEARCH = { answer: 15, brief: 4, standard: 8, long: 15 };
/** Our own index finds a page for each of several names at once. A web search would want them all on one. */
const NAMES_PER_LEAD = { web: 1, local: 2 };
/** A quote bears on a sub-question when it has this share of its weight. */
const BEARING_SHARE = 0.25;

/** Needs no model: it quotes the best passages, and follows their names with the question's unanswered terms. */
export function createExtractiveAnalyst({ request, task }: Run, knowledge: KnowledgeBase): Analyst {
  const notes = task.kind === 'synthesize' ? task.notes : [];
  const question = new Question([request.query, ...(request.answers ?? [])].join(' '), knowledge);
  const size = isQuick(task) ? 'answer' : request.length;
  // Two trails, so that no name from a private document is ever searched for on the web.
  const trails = { web: new Trail(question), local: new Trail(question) };

  return {
    reading: { pages: PAGES_READ, tokens: READING_TOKENS[request.effort], floor: 0, wholeTokens: 0 },

    async plan() {
      await question.learnWeights();
      const known = new Question(request.existingLearnings.join(' '), knowledge).terms;
      const unknown = question.wordsMissing((term) => known.includes(term)).join(' ');
      const whole = [question.text, unknown, request.goal && `${request.query} ${request.goal}`];
      const clauses = question.clauses();
      const leads = [...whole, ...question.parts().map(({ text }) => text)].flatMap((query) =>
        query ? { query, questionId: clauses.length > 0 ? clauses.indexOf(query) + 1 : 1 } : [],
      );
      return { questions: clauses.length > 0 ? clauses : [request.query], deliverables: [], leads };
    },

    async note({ search, excerpts, isPublic }) {
      const trail = trails[isPublic ? 'web' : 'local'];
      const query = new Question(search.query, knowledge);
      await Promise.all([trail.meet(excerpts), query.learnWeights()]);
      const relevance = trail.relevance();
      const quotes = bestQuotes(excerpts, { question, query }, relevance, ENTRIES_PER_SEARCH[size]);
      return { notes: quotes, groundless: 0, relevance };
    },

    /** Words cannot tell that a question is answered, so `partial` is the most that it finds. */
    async assess({ questions, findings, reach, searchCount }) {
      const said = findings.map(({ id, quote, context }) => ({ id, terms: new Set(termsOf(`${quote} ${context}`)) }));
      const rulings = questions.map(({ id, text }) => {
        const part = question.about(text);
        const bearing = said.filter(
          ({ terms }) => questions.length === 1 || part.share((term) => terms.has(term)) >= BEARING_SHARE,
        );
        return {
          id,
          status: bearing.length > 0 ? ('partial' as const) : ('open' as const),
          findingIds: bearing.map((one) => one.id),
        };
      });
      const leads = reach && findings.length > 0 ? trails[reach].leads(searchCount, NAMES_PER_LEAD[reach]) : [];
      return { rulings, newQuestions: [], leads };
    },

    finalRelevance: () => new Map([...trails.web.relevance(), ...trails.local.relevance()]),

    async write({ citables }) {
      const asked = new Question([question.text, ...notes].join(' '), knowledge);
      await asked.learnWeights();
      const digest = digestOf(citables, asked, size);
      const title = uncited(literal(`${DIGEST_TITLE} ${request.query.slice(0, 200)}`));
      return { digest: { ...digest, title } };
    },
  };
}
