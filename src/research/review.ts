// Checks a draft without deleting the thinking: code first, then a judge for paraphrases and inferences.

import { checkClaim } from '../checks/claims.ts';
import type { Judge, JudgedPair } from '../checks/judge.ts';
import { assertsFact, checkProse } from '../checks/prose.ts';
import type { Learning } from '../domain/result.ts';
import { ADDRESS, oneLine, plainText } from '../text/text.ts';
import type { Draft, Paragraph, Statement } from './draft.ts';
import { bringsItsOwnFigures, evidenceOf, usesKnownWords } from './labels.ts';

export interface ReviewBasis {
  learnings: Learning[];
  question: string;
  translated: boolean;
  judge: Judge;
}

type Check = ReturnType<typeof checkProse>;
const PASSED: Check = { ok: true, needsJudge: false };
/** Code sees no fact in it, but one can hide in a clause. */
const SEEMS_EMPTY: Check = { ok: true, needsJudge: true };

/** Code is quoted by whole lines or spans: part of a sentence, set as code, could say the opposite. */
function quotesCode({ quote }: Learning, code: string): boolean {
  const pieces = new Set([...quote.split('\n'), ...quote.split('`').filter((_, at) => at % 2 === 1)].map(oneLine));
  return (
    oneLine(quote) === oneLine(code) || code.split('\n').every((line) => !line.trim() || pieces.has(oneLine(line)))
  );
}

function checkCited(text: string, cited: Learning[], draft: Draft, { question, translated }: ReviewBasis): Check {
  const [address] = ADDRESS.exec(text) ?? [];
  if (address && !cited.some(({ quote }) => quote.includes(address))) return { ok: false, reason: 'it holds a link' };
  return checkProse(text, { cited, question, translated, calculations: draft.calculations });
}

/** Checks one statement in code, and leaves in its `ids` the learnings that it rests on. */
function checkStatement(statement: Statement, { statements }: Paragraph, draft: Draft, basis: ReviewBasis): Check {
  const lookUp = (ids: number[]): Learning[] => basis.learnings.filter(({ id }) => ids.includes(id));
  const text = plainText(statement.text);
  statement.ids = lookUp(statement.ids).map(({ id }) => id);

  if (statement.kind === 'code') {
    const quoting = basis.learnings.find((learning) => quotesCode(learning, statement.text));
    statement.ids = quoting ? [quoting.id] : [];
    return quoting ? PASSED : { ok: false, reason: 'no finding quotes this code' };
  }
  if (statement.kind === 'header') {
    const invents = bringsItsOwnFigures(text, basis.learnings, basis.question);
    return invents ? { ok: false, reason: 'no finding has its figures' } : SEEMS_EMPTY;
  }
  if (statement.ids.length > 0) return checkCited(text, lookUp(statement.ids), draft, basis);
  if (statement.kind === 'sentence' && !ADDRESS.test(text) && !assertsFact(text, basis.question)) return SEEMS_EMPTY;

  // Writers often cite once for two sentences. The neighbour's citation serves if the check passes under it.
  const at = statements.indexOf(statement);
  for (const neighbour of [statements[at + 1], statements[at - 1]]) {
    const cited = lookUp(neighbour?.ids ?? []);
    const check = cited.length > 0 ? checkCited(text, cited, draft, basis) : undefined;
    if (!check?.ok) continue;
    statement.ids = cited.map(({ id }) => id);
    return check;
  }
  return { ok: false, reason: 'it states a fact and cites no finding' };
}

/** A row means nothing to the judge without its header. */
function asClaim(statement: Statement, { statements }: Paragraph): string {
  if (statement.kind === 'header') return `A table has these columns: ${plainText(statement.text)}`;
  const header = statements.find(({ kind }) => kind === 'header')?.cells;
  const cells = statement.cells?.map(({ text }, at) => `${header?.[at]?.text ?? ''}: ${text}`);
  return plainText(cells?.join('; ') ?? statement.text);
}

/** With no judge, a statement stays only if it restates a quote. An inference is more than code can vouch for. */
function standsUnjudged({ kind, text, ids }: Statement, { learnings, question }: ReviewBasis): boolean {
  if (kind === 'header') return usesKnownWords(text, learnings, question);
  return learnings.some((learning) => ids.includes(learning.id) && checkClaim(plainText(text), learning).support);
}

/** The statements that fail, each with the reason. */
export async function review(draft: Draft, basis: ReviewBasis): Promise<Map<Statement, string>> {
  const faults = new Map<Statement, string>();
  const doubtful: (JudgedPair & { statement: Statement })[] = [];
  for (const paragraph of draft.paragraphs) {
    for (const statement of paragraph.statements) {
      const check = checkStatement(statement, paragraph, draft, basis);
      if (!check.ok) faults.set(statement, check.reason);
      else if (check.needsJudge) {
        const { ids } = statement;
        const evidence = basis.learnings.filter(({ id }) => ids.length === 0 || ids.includes(id)).map(evidenceOf);
        doubtful.push({ statement, claim: asClaim(statement, paragraph), evidence });
      }
    }
  }
  const verdicts = doubtful.length > 0 ? await basis.judge(doubtful) : null;
  doubtful.forEach(({ statement }, at) => {
    if (!verdicts && !standsUnjudged(statement, basis)) faults.set(statement, 'it could not be judged');
    if (verdicts?.[at] === 'contradicted') faults.set(statement, 'what it cites says otherwise');
    if (verdicts?.[at] === 'not-stated') faults.set(statement, 'it goes beyond what it cites');
  });
  return faults;
}
