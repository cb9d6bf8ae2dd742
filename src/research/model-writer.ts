import { judgeSupport } from '../checks/judge.ts';
import { askJson, askText } from '../domain/ask-json.ts';
import { costsOneStep } from '../domain/errors.ts';
import type { CallContext, LanguageModel } from '../domain/providers.ts';
import type { Run } from '../domain/run.ts';
import type { Analyst, Prose } from './analyst.ts';
import { fitting, rewritePrompt, rewriteSchema, WRITE_SYSTEM, writePrompt } from './analysts/model/write.ts';
import { type Paragraph, parseDraft, renderParagraph, type Statement, upToLastWholeSentence } from './draft.ts';
import { type ReviewBasis, review } from './review.ts';

export interface Writer {
  run: Run;
  model: LanguageModel;
  context: CallContext;
  brief: string;
  maxOutputTokens: number;
  /** Tokens that the findings may take up in the prompt. */
  readingRoom: number;
}

/** Writes a section or the summary, and checks it. A failing paragraph is rewritten once; then only failing sentences go. */
export async function writeChecked(writer: Writer, given: Parameters<Analyst['write']>[0]): Promise<Prose> {
  const { run, model, context, brief, maxOutputTokens } = writer;
  const input = { ...given, learnings: fitting(given, writer.readingRoom) };
  const { effort, showThinking } = run.request;
  const call = { role: 'main', system: WRITE_SYSTEM, effort, maxOutputTokens } as const;
  const reply = await askText(model, { ...call, showThinking, prompt: writePrompt(brief, run, input) }, context);
  const draft = parseDraft(reply.complete ? reply.text : upToLastWholeSentence(reply.text));

  let unjudged: string | undefined;
  const basis: ReviewBasis = {
    learnings: input.learnings,
    question: run.request.query,
    translated: input.outline.translated,
    judge: (pairs) =>
      judgeSupport(model, pairs, context).catch((error: unknown) => {
        // Across languages code can check little, so prose that no judge saw is not kept.
        if (!costsOneStep(error) || input.outline.translated) throw error;
        unjudged = error.message;
        return null;
      }),
  };
  const faults = await review(draft, basis);
  const failing = ({ statements }: Paragraph): Statement[] => statements.filter((statement) => faults.has(statement));
  const soundCount = (paragraphs: Paragraph[]): number =>
    paragraphs.flatMap(({ statements }) => statements).filter((one) => one.ids.length > 0 && !faults.has(one)).length;

  const rewrites = new Map<Paragraph, Paragraph[]>();
  const faulty = draft.paragraphs.filter((paragraph) => failing(paragraph).length > 0);
  // A rewrite could not be judged either.
  if (faulty.length > 0 && !unjudged) {
    const listed = faulty.map((paragraph) => ({
      text: paragraph.source,
      faults: failing(paragraph).map((statement) => `"${statement.text}": ${faults.get(statement)}`),
    }));
    try {
      const request = { ...call, prompt: rewritePrompt(brief, input, listed), schema: rewriteSchema(faulty.length) };
      const drafts = Object.values(await askJson(model, request, context)).map(parseDraft);
      const paragraphs = drafts.flatMap((again) => again.paragraphs);
      const calculations = [draft, ...drafts].flatMap((one) => one.calculations);
      for (const [statement, fault] of await review({ paragraphs, calculations }, basis)) faults.set(statement, fault);
      faulty.forEach((paragraph, at) => {
        const again = drafts[at]?.paragraphs ?? [];
        if (soundCount(again) > soundCount([paragraph])) rewrites.set(paragraph, again);
      });
    } catch (error) {
      if (!costsOneStep(error)) throw error;
      context.log.warn({ reason: error.message }, 'no rewrite, so the failing sentences are dropped');
    }
  }

  const final = draft.paragraphs.flatMap((paragraph) => rewrites.get(paragraph) ?? paragraph);
  const rendered = final.map((paragraph) => renderParagraph(paragraph, faults)).filter(Boolean);
  const dropped = final.flatMap(failing).length;
  return { markdown: rendered.join('\n\n'), rewritten: rewrites.size, dropped, cut: !reply.complete, unjudged };
}
