import type { KnowledgeBase } from '../../../domain/knowledge.ts';
import type { Run } from '../../../domain/run.ts';
import type { Analyst } from '../../analyst.ts';
import { listQuotes, outlineDigest } from './digest.ts';
import { Question } from './question.ts';
import { bestQuotes } from './quotes.ts';
import { Trail } from './trail.ts';

const READING_TOKENS = { low: 3000, medium: 6000, high: 12_000 };
const QUOTES_PER_NODE = { brief: 4, standard: 8, long: 15 };
/** Our own index finds a page for each of several names at once. A web search would want them all on one. */
const NAMES_PER_LEAD = { web: 1, local: 2 };
const LONGEST_QUERY = 400;

/** Needs no model: it quotes the best sentences, and follows their names with the question's unanswered terms. */
export function createExtractiveAnalyst({ request, task }: Run, knowledge: KnowledgeBase): Analyst {
  const notes = task.kind === 'synthesize' ? task.notes : [];
  const question = new Question([request.query, ...(request.answers ?? [])].join(' '), knowledge);
  // Two trails, so that no name from a private document is ever searched for on the web.
  const trails = { web: new Trail(question), local: new Trail(question) };

  return {
    readingTokens: READING_TOKENS[request.effort],
    wholeReadingTokens: 0,
    thinking: [],
    caveat:
      'This is an evidence digest, made with no language model: the passages that best match the question, quoted word for word. Nothing has weighed or interpreted them.',
    clarify: async () => [],
    judge: async () => [],

    async plan() {
      await question.learnWeights();
      const known = new Question(request.existingLearnings.join(' '), knowledge).terms;
      const unknown = question.wordsMissing((term) => known.includes(term)).join(' ');
      const whole = [question.text, unknown, request.goal && `${request.query} ${request.goal}`];
      return [...whole, ...question.parts().map(({ text }) => text)].flatMap((query) =>
        query ? { query: query.slice(0, LONGEST_QUERY), goal: 'Find the passages that match' } : [],
      );
    },

    async extract({ node, excerpts, followUpCount }) {
      const reach = node.reach === 'web' ? 'web' : 'local';
      const trail = trails[reach];
      const query = new Question(node.query, knowledge);
      await Promise.all([trail.meet(excerpts), query.learnWeights()]);
      const relevance = trail.relevance();
      return {
        findings: bestQuotes(excerpts, { question, query }, relevance, QUOTES_PER_NODE[request.length]),
        repaired: 0,
        followUps: trail.leads(followUpCount, NAMES_PER_LEAD[reach]),
        relevance,
      };
    },

    finalRelevance: () => new Map([...trails.web.relevance(), ...trails.local.relevance()]),

    async outline(evidence) {
      const asked = new Question([question.text, ...notes].join(' '), knowledge);
      await asked.learnWeights();
      const outline = outlineDigest(evidence, asked, task.kind === 'ask' ? 'answer' : request.length);
      return { ...outline, title: `Evidence digest: ${request.query.slice(0, 200)}` };
    },

    write: async (input) => ({
      markdown: listQuotes(input, input.section !== undefined),
      rewritten: 0,
      dropped: 0,
      cut: false,
    }),
  };
}
