// The writer's one revision. It sees the whole report, and returns only what changes.
import { z } from 'zod';
import { askJson } from '../../../domain/ask-json.ts';
import type { Statement } from '../../../domain/report.ts';
import { bulleted, joined, tagged } from '../../../text/prompt.ts';
import { estimateTokens, oneLine } from '../../../text/text.ts';
import { remembered } from '../../ports.ts';
import { MARKS, parseDraft, parseReplacement, type Replacement } from '../../write/draft.ts';
import type { Commission, Manuscript, Revision, Shortfalls } from '../analyst.ts';
import { type Desk, mainCall } from './desk.ts';
import { wordsOf } from './repeats.ts';
import { fitted, ID_LETTER, opening, SYSTEM } from './write.ts';

/** An empty field is as often an oversight, so deleting a whole paragraph takes a word. */
const DELETE = 'DELETE';

const MEND = `These statements of your report failed the check. For each, return the words to stand in its place: corrected, cut back to what its quotes say, or with the ids that do bear it out. Keep its point wherever the evidence allows, and make it fit between its neighbours; a table cell stays a cell. Return "" only to delete it.`;

const GATHER = `An editor found these points under more than one heading. Rewrite the paragraphs so that each point is made under one heading only: where it is best at home, which the editor names first. Move there whatever the other paragraphs add to it. Tables stay as they are, so where a row makes the point, the paragraphs keep only what they add to the row. Elsewhere no clause may make it again, in any words, not even as a reason; a step still says what to do. Lose no fact, figure or warning, bring in no new one, and leave every paragraph reading smoothly.
For each paragraph, return its whole new text as one paragraph, with its ids, and with every sentence that need not change word for word; "" to leave it as it is; or "${DELETE}". Arithmetic that you have given need not be given again.`;

const cited = ({ text, ids }: Statement): string => `${text} ${ids.map((id) => `[${ID_LETTER}${id}]`).join('')}`.trim();

function showRepeats({ repeats, paragraphs }: Shortfalls): string {
  const points = repeats.map(({ point, mentions }) => {
    const places = mentions.map(({ heading, statements }) => {
      const at = paragraphs.findIndex((paragraph) => paragraph.statements.some((one) => statements.includes(one)));
      return at >= 0 ? `p${at + 1}` : `“${wordsOf(statements)}” under “${heading}”`;
    });
    return `${point}: ${[...new Set(places)].join(', ')}`;
  });
  const shown = paragraphs.map(
    ({ heading, statements }, at) => `p${at + 1}, under “${heading}”: ${statements.map(cited).join(' ')}`,
  );
  return joined(tagged('repeats', bulleted(points)), tagged('paragraphs', shown.join('\n')));
}

const ECHOED_LABEL = /^p\d+(?:, under “[^”]*”)?: */;

/** A reply with no id, and no more letters than this, is a remark, such as "No change needed", and no paragraph. */
const LONGEST_REMARK = 16;

/** Undefined leaves the paragraph as it is. */
function rewriteIn(field = ''): Replacement | undefined {
  const words = field.trim().replace(ECHOED_LABEL, '');
  const withoutIds = words.replace(/\[F[\d, F]+\]/g, '');
  const letters = withoutIds.replace(/[^\p{L}\p{N}]/gu, '');
  if (letters.toUpperCase() === DELETE) return { statements: [], calculations: [], isProse: true };
  return withoutIds === words && letters.length <= LONGEST_REMARK ? undefined : parseReplacement(words, ID_LETTER);
}

export async function revise(
  desk: Desk,
  commission: Commission,
  { markdown }: Manuscript,
  shortfalls: Shortfalls,
): Promise<Revision> {
  const { report } = desk.stages;
  const { faults, paragraphs, missing } = shortfalls;
  const listed = faults.map(
    ({ statement, reason }, at) => `r${at + 1}: ${cited(statement)}\n  Fault: ${oneLine(reason)}`,
  );
  const repeats = paragraphs.length > 0 ? showRepeats(shortfalls) : '';
  const task = joined(
    tagged('draft', markdown),
    faults.length > 0 && `${tagged('faults', listed.join('\n'))}\n${MEND}`,
    repeats && `${repeats}\n${GATHER}`,
    missing.length > 0 &&
      `The report lacks: ${JSON.stringify(missing)}. In "addition", write that alone, under a "## " heading. A summary goes under "## ${MARKS.summary}".`,
  );
  const fields = [
    ...faults.map((_, at) => `r${at + 1}`),
    ...paragraphs.map((_, at) => `p${at + 1}`),
    ...(missing.length > 0 ? ['addition'] : []),
  ];
  const schema = z.object(Object.fromEntries(fields.map((field) => [field, z.string().catch('')])));
  const reply = await remembered(desk, 'revision', task, () => {
    // Moving words needs no evidence.
    const quotes = faults.length + missing.length > 0 ? fitted(desk, commission).quotes : [];
    const prompt = joined(opening(desk, commission, quotes), task);
    const call = mainCall(desk.run, report, 200 * faults.length + 2 * estimateTokens(repeats) + 2000 * missing.length);
    return askJson(report.model, { ...call, system: SYSTEM, prompt, schema }, report.context);
  });
  const replacements = faults.map((_, at) => parseReplacement(reply[`r${at + 1}`] ?? '', ID_LETTER));
  const rewrites = paragraphs.map((_, at) => rewriteIn(reply[`p${at + 1}`]));
  // Words move between paragraphs, so one that cannot be used voids them all.
  const areUsable = rewrites.every((rewrite) => rewrite?.isProse ?? true);
  const addition = parseDraft(reply.addition ?? '', ID_LETTER);
  return {
    replacements: replacements.map(({ statements }) => statements),
    rewrites: areUsable ? rewrites.map((rewrite) => rewrite?.statements) : [],
    addition: addition.report,
    calculations: [...replacements, ...rewrites, addition].flatMap((part) => part?.calculations ?? []),
  };
}
