// Searching and reading what is stored, outside any run.

import type { Notice } from '../domain/errors.ts';
import { usageError } from '../domain/errors.ts';
import type { KnowledgeBase, RecallQuery } from '../domain/knowledge.ts';
import type { CallContext } from '../domain/providers.ts';
import type { Caller, Library, Match } from '../domain/service.ts';
import { fuseRanks } from '../text/rank.ts';
import { termsOf } from '../text/terms.ts';
import { cleanText } from '../text/text.ts';

const LARGEST_PAGE_ID = 2 ** 31 - 1;

/** `contextFor` opens the account that a query's embedding is paid from. */
export function createLibrary(knowledge: KnowledgeBase, contextFor: (caller: Caller) => Promise<CallContext>): Library {
  return {
    async recall(text, limit, caller) {
      const { owner } = caller;
      const query: RecallQuery = { text: cleanText(text).trim(), scope: { kind: 'owner', owner }, limit };
      if (!query.text) throw usageError('The query is empty. Give some words to look for.');
      const warnings = new Map<string, Notice>();
      const context = {
        ...(await contextFor(caller)),
        // A ceiling stops the embedding, and the search goes on by words.
        signal: new AbortController().signal,
        warn: (warning: Notice): void => void warnings.set(warning.code, warning),
      };

      const findings = await knowledge.recallFindings(query, new Date(0), context);
      const passages = await knowledge.recallPassages(query, context);
      const quoted = await knowledge.getPages([...new Set(findings.map(({ pageId }) => pageId))]);
      const found = findings.flatMap(({ claim, pageId, start, end }): Match[] =>
        quoted
          .filter(({ id }) => id === pageId)
          .map(({ url, title, fetchedAt }) => ({
            kind: 'finding',
            text: claim,
            url,
            title,
            fetchedAt,
            pageId,
            start,
            end,
          })),
      );
      const read = passages.map(({ text, url, title, fetchedAt, pageId, start, end }): Match => {
        return { kind: 'passage', text, url, title, fetchedAt, pageId, start, end };
      });
      // Something is always nearest by meaning, so of two with one rank, the one with the query's words comes first.
      const wanted = new Set(termsOf(query.text));
      const hasWords = ({ title, text }: Match): number =>
        Number(termsOf(`${title} ${text}`).some((term) => wanted.has(term)));
      const matches = fuseRanks([found, read])
        .sort((a, b) => b.score - a.score || hasWords(b.item) - hasWords(a.item))
        .map(({ item }) => item);
      return { matches: matches.slice(0, limit), warnings: [...warnings.values()] };
    },

    async page(pageId, { owner }) {
      const possible = Number.isInteger(pageId) && pageId > 0 && pageId <= LARGEST_PAGE_ID;
      const [page] = possible ? await knowledge.getPages([pageId]) : [];
      if (page && (page.owner === null || page.owner === owner)) return page;
      throw usageError(`There is no stored page ${pageId}. It may have been forgotten.`, 'page-not-found');
    },
  };
}
