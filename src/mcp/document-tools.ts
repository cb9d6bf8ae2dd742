// The tools that search what is stored, and that check or export a report.
import { win32 } from 'node:path';
import { z } from 'zod';
import { asideFor } from '../aside.ts';
import { markdownField, recallSchema, titleField, verifySchema } from '../domain/arguments.ts';
import type { Audit } from '../domain/audit.ts';
import { usageError } from '../domain/errors.ts';
import type { ResearchResult } from '../domain/result.ts';
import type { Match } from '../domain/service.ts';
import { formatOf, writeExport } from '../operations/export.ts';
import { localPath } from '../operations/local-paths.ts';
import { sharedAudit } from '../operations/shared-audit.ts';
import { byVerdict, describeAudit, VERDICT_NAMES } from '../report/audit-text.ts';
import { storedId } from './collect.ts';
import { DETAILS_ROOM, itemsThatFit, PAGE_ROOM, pagesOfList, shrink } from './fit.ts';
import { pageUri } from './resources.ts';
import {
  type Call,
  defineTool,
  downloadLink,
  pageAt,
  pageField,
  reply,
  type Tool,
  waitLines,
  warningLines,
} from './tool.ts';
import { patienceOf, promptly, waitField, within } from './waiting.ts';

const matchText = ({ text, title, url, pageId, fetchedAt }: Match): string =>
  `${title} <${url}> (${pageUri(pageId)}, read ${fetchedAt.slice(0, 10)})\n${text}`;

const claimText = ({ verdict, text, url, reason, quote }: Audit['claims'][number]): string =>
  [`${VERDICT_NAMES[verdict]}: ${text}`, `  <${url}> ${reason}`, ...(quote ? [`  “${quote}”`] : [])].join('\n');

async function exportable(
  { runId, markdown }: { runId?: string; markdown?: string },
  call: Call,
): Promise<ResearchResult | string> {
  if (markdown && !runId) return markdown;
  if (!runId || markdown) throw usageError('Give either runId or markdown, and not both.');
  return promptly(call, async ({ runs }) => runs.get(await storedId(call, runId), call.caller));
}

export const DOCUMENT_TOOLS: Tool[] = [
  defineTool({
    name: 'search-knowledge',
    title: 'Search the knowledge base',
    description:
      'Searches the findings and page passages that earlier research stored, and documents that the user added. It does no web search and writes no report, so try it first for a subject that may have been researched before. Each match has its source URL and the date it was read.',
    annotations: { readOnlyHint: true, openWorldHint: false },
    schema: recallSchema,
    async run({ query, limit }, call) {
      const found = await promptly(call, ({ library }) => library.recall(query, limit, call.caller));
      const matches = itemsThatFit(
        found.matches.map((match) => shrink(match, PAGE_ROOM / 4)),
        PAGE_ROOM,
      );
      const warnings = shrink(found.warnings, DETAILS_ROOM);
      const total = found.matches.length;
      const lines = [
        ...matches.map(matchText),
        ...(total === 0 ? ['Nothing stored matches. Use quick-research or deep-research to search the web.'] : []),
        ...(matches.length < total ? [`Only the best ${matches.length} of ${total} matches fit in a reply.`] : []),
        ...warningLines(warnings),
      ];
      return reply(lines.join('\n\n'), { matches, counts: { matches: total }, warnings });
    },
  }),
  defineTool({
    name: 'verify-report',
    title: 'Verify a report',
    description:
      'Audits any Markdown text against the web pages that it cites, by link, footnote, number, or author and year. Each cited claim gets the passage that bears on it and a verdict, worst first: contradicted, not-found, unreachable, likely (unconfirmed: no model judged it, so read the quote) or supported (word for word, or a model agreed). Use it on a draft of yours or on a report from elsewhere. It fetches the pages, may spend model credit, and opens no local file, but uses your stored copies of documents. If the status is "running", repeat the call to go on waiting.',
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: true },
    schema: verifySchema.extend({ page: pageField, waitSeconds: waitField }),
    async run({ page, waitSeconds, ...request }, call) {
      const audit = await sharedAudit(request, call, (going) => within(patienceOf(waitSeconds), going));
      if (!audit) {
        const repeat = 'The audit is still going. Repeat this call to wait for it; it does not start again.';
        const nextStep = [...waitLines(call), repeat].join(' ');
        return reply(nextStep, { status: 'running', nextStep });
      }
      const groups = byVerdict(audit.claims);
      const pages = pagesOfList(groups.flatMap(([, claims]) => claims));
      const claims = pageAt(pages, page);
      const { warnings, usage } = shrink({ warnings: audit.warnings, usage: audit.usage }, DETAILS_ROOM);
      const nextStep = page < pages.length ? `Repeat this call with "page": ${page + 1} for more.` : null;
      const counts = Object.fromEntries(groups.map(([verdict, group]) => [verdict, group.length]));
      const lines = [...warningLines(warnings), `${describeAudit(audit.claims)}.`, ...claims.map(claimText), nextStep];
      const structured = {
        status: 'completed',
        claims,
        warnings,
        usage,
        page,
        pageCount: pages.length,
        counts,
        nextStep,
      };
      return reply(lines.filter(Boolean).join('\n\n'), structured);
    },
  }),
  defineTool({
    name: 'export-report',
    title: 'Export a report',
    description:
      'Turns the report of a run, or any Markdown, into a PDF, Word or self-contained HTML file with real footnotes. The extension of "outputPath" picks the format, and a file already there is replaced. Over HTTP nothing is written and a download link comes back. It is free and fetches nothing.',
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
    schema: z.strictObject({
      runId: z.string().trim().max(64).optional().describe('The run to export. Give this or markdown'),
      markdown: markdownField.optional().describe('The text to export. Give this or runId'),
      outputPath: z
        .string()
        .min(1)
        .max(4096)
        .describe('An absolute path ending in .pdf, .docx, .html, .md or .json; for a table also .csv or .xlsx'),
      title: titleField,
    }),
    async run({ outputPath, title, ...what }, call) {
      const format = formatOf(outputPath, 'outputPath');
      const exported = await asideFor(call.caller)('exportReport', await exportable(what, call), format, title);
      const { remote } = call.caller;
      const file = remote
        ? await downloadLink(call, { name: win32.basename(outputPath), bytes: exported.bytes })
        : localPath(outputPath);
      if (!remote) await writeExport(file, exported.bytes);
      const warnings = shrink(exported.warnings, DETAILS_ROOM);
      return reply([`${remote ? 'Download' : 'Saved'}: ${file}`, ...warningLines(warnings)].join('\n'), {
        files: [file],
        warnings,
      });
    },
  }),
];
