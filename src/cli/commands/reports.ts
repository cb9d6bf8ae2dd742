// The commands that check and convert reports.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import type { Audit } from '../../domain/audit.ts';
import type { Evaluation } from '../../domain/evaluation.ts';
import { byVerdict, describeAudit, needsAttention, VERDICT_ADVICE, VERDICT_NAMES } from '../../report/audit-text.ts';
import { counted, describeUsage, dollars } from '../../report/status-text.ts';
import { REQUESTS } from '../../researcher/requests.ts';
import { type CliCommand, defineCommand, EXIT } from '../command.ts';
import { Progress } from '../progress.ts';
import { readInput } from '../read-input.ts';
import { shortId } from '../run-output.ts';
import { bold, clip, columnsOf, dim, styled, type Text, table, warningLines } from '../terminal.ts';

/** Claims that need attention are shown whole, with their reason and quote. The rest take a line each, unless `all`. */
function auditLines(claims: Audit['claims'], all: boolean): Text[] {
  const row = (label: string, text: string): Text => [dim(`  ${label.padEnd(8)}`), text];
  return byVerdict(claims).flatMap(([verdict, group]) => {
    const color = verdict === 'contradicted' ? 'red' : verdict === 'supported' ? 'green' : 'yellow';
    const heading = [
      styled([color, 'bold'], `${VERDICT_NAMES[verdict]} (${group.length})`),
      `  ${VERDICT_ADVICE[verdict]}`,
    ];
    if (verdict === 'supported' && !all)
      return [heading, ...group.map(({ text }) => `  ${clip(text, columnsOf(process.stdout) - 3)}`), ''];
    const rows = group.flatMap(({ text, url, reason, quote }) => [
      row('Claim', clip(text, 600)),
      [dim('  Source  '), url],
      ...(quote?.split('\n').map((line, at) => row(at === 0 ? 'It says' : '', line)) ?? []),
      ...(needsAttention(verdict) ? [row('Why', reason)] : []),
      '',
    ]);
    return [heading, ...rows];
  });
}

const reportAt = async (path: string): Promise<{ markdown: string } | { file: string }> =>
  path === '-' ? { markdown: await readInput(path) } : { file: path };

const share = ({ good, of }: { good: number; of: number }): string =>
  of > 0 ? `${((good / of) * 100).toFixed(1)}% (${good} of ${of})` : 'not measured';

function evaluationLines({ rows, questions, accuracy, citationSupport, judge, costUsd }: Evaluation): Text[] {
  const cells = rows.map(({ id, runId, status, answer, citations, costUsd }) => [
    clip(id, 24),
    shortId(runId),
    status,
    answer?.verdict ?? '',
    citations.of > 0 ? `${citations.good}/${citations.of}` : '',
    dollars(costUsd),
  ]);
  return [
    ...table([['Question', 'Run', 'Status', 'Answer', 'Citations', 'Cost'], ...cells]),
    '',
    [bold('Questions         '), `${rows.length} of ${questions}`],
    [bold('Answer accuracy   '), share(accuracy), judge && accuracy.of > 0 ? `, model-judged by ${judge}` : ''],
    [bold('Citation support  '), share(citationSupport), judge ? ', by code and a model' : ', by code alone'],
    [bold('Cost              '), dollars(costUsd)],
  ];
}

export const REPORT_COMMANDS: CliCommand[] = [
  defineCommand({
    usage: 'verify <report>',
    summary: "Check anyone's report against what it cites",
    details:
      "It takes Markdown, DOCX, PDF or HTML; - reads stdin. Cited files are read from the report's folder, or from your stored copies.",
    examples: ['verify report.md', 'verify report.docx --strict', 'verify report.md --backend none --json'],
    options: REQUESTS.verify.pick({ backend: true, model: true }).extend({
      all: z.boolean().default(false).describe('Show the quotes of supported claims too'),
      strict: z.boolean().default(false).describe('Exit 3 unless every claim is supported, and there is one'),
    }),
    async run({ args: [path], options: { all, strict, ...choice } }, session) {
      const request = { ...choice, ...(await reportAt(path)) };
      const audit = await Progress.during('Checking', async (progress) =>
        (await session.researcher()).verify(request, { onProgress: progress.counter('Checking citations') }),
      );
      const { claims, warnings } = audit;
      const unread = warnings.filter(({ code }) => code === 'no-citations');
      const fails = strict
        ? claims.length === 0 || claims.some(({ verdict }) => verdict !== 'supported')
        : claims.some(({ verdict }) => needsAttention(verdict));
      return {
        json: audit,
        lines: [...unread.map(({ message }) => bold(message)), ...auditLines(claims, all), bold(describeAudit(claims))],
        notes: [
          ...warningLines(warnings.filter((warning) => !unread.includes(warning))),
          dim(describeUsage(audit.usage)),
        ],
        exitCode: fails ? EXIT.incomplete : EXIT.done,
      };
    },
  }),
  defineCommand({
    usage: 'export <run|file.md>',
    summary: 'Turn a report into PDF, DOCX or HTML',
    examples: ['export 3f2a9c1e -o report.pdf', 'export notes.md -o notes.docx --title "Field notes"'],
    options: REQUESTS.export.pick({ output: true, title: true }),
    async run({ args: [source], options }, session) {
      const isRun = /^[\da-f][\da-f-]*$/i.test(source) && !existsSync(source);
      const report = isRun ? { runId: source } : await reportAt(source);
      const exported = await (await session.researcher()).export({ ...options, ...report });
      return { json: exported, lines: exported.files, notes: warningLines(exported.warnings) };
    },
  }),
  defineCommand({
    usage: 'evaluate <file.jsonl>',
    summary: 'Measure accuracy, citations and cost on your keys',
    details: 'Each line is {"prompt": …}, with an optional "id" and "answer". Repeat the command to continue it.',
    examples: [
      'evaluate questions.jsonl --budget 5 --limit 20',
      'evaluate questions.jsonl --budget 5 --depth 3 --json',
    ],
    options: REQUESTS.evaluate.omit({ questions: true }),
    async run({ args: [path], options }, session) {
      const { readQuestions } = await import('../../operations/evaluation-questions.ts');
      const { questions, warnings } = readQuestions(await readInput(path), path);
      const evaluation = await Progress.during('Starting', async (progress) =>
        (await session.researcher()).evaluate({ ...options, questions }, { onProgress: progress.counter('Questions') }),
      );
      const { stopped, rows } = evaluation;
      const all = [...warnings, ...evaluation.warnings];
      const left = `${counted(evaluation.questions - rows.length, 'question')} left.`;
      return {
        json: { ...evaluation, warnings: all },
        lines: evaluationLines(evaluation),
        notes: [...warningLines(all), ...(stopped ? [`${left} ${stopped.message}`] : [])],
        exitCode: session.signal.aborted ? EXIT.interrupted : stopped || all.length > 0 ? EXIT.incomplete : EXIT.done,
      };
    },
  }),
];
