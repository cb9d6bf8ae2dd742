// How a run's result is shown: the report on stdout, and on stderr what became of it and what to do next.
import { isUnderWay, type ResearchResult, type RunStatus } from '../domain/result.ts';
import { counted, describeEstimate, describeUsage } from '../report/status-text.ts';
import { budgetThatStopped } from '../runs/budgets.ts';
import { commandLine, EXIT, flagName, type Output } from './command.ts';
import { bold, dim, errorLine, styled, type Text, warningLines } from './terminal.ts';

const EXIT_BY_STATUS: Record<RunStatus, number> = {
  completed: EXIT.done,
  queued: EXIT.done,
  running: EXIT.done,
  failed: EXIT.failed,
  cancelled: EXIT.failed,
  partial: EXIT.incomplete,
  paused: EXIT.incomplete,
  'needs-answers': EXIT.incomplete,
  'needs-approval': EXIT.incomplete,
  'needs-report': EXIT.incomplete,
  'no-evidence': EXIT.noEvidence,
};

export const shortId = (runId: string): string => runId.slice(0, 8);

function nextStep({ runId, status, error }: ResearchResult): string | undefined {
  const resume = commandLine(`resume ${shortId(runId)}`);
  if (isUnderWay(status)) return `Wait for its report with: ${commandLine(`show ${shortId(runId)} --wait`)}`;
  const budget = budgetThatStopped(error);
  if (budget) return `To go on, give it a larger budget: ${resume} --${flagName(budget)} N`;
  switch (status) {
    case 'needs-answers':
      return 'Repeat the command with one --answers "…" for each question, in order, or with --yes to skip them.';
    case 'needs-report':
      return `Hand in its report with: ${commandLine(`submit report.md --run ${shortId(runId)}`)}`;
    case 'needs-approval':
      return `To approve the plan, run: ${resume}\nTo change it, add one --plan "…" for each sub-question that you want.`;
    case 'partial':
      return `To fill the gap, run: ${resume}`;
    case 'paused':
    case 'failed':
    case 'cancelled':
      return `Nothing is lost. Continue with: ${resume}`;
    default:
      return undefined;
  }
}

/** On a terminal, headings stand out and footnotes recede. The text is unchanged. */
const reportLines = (report: string): Text[] =>
  report
    .trimEnd()
    .split('\n')
    .map((line) => (/^#+ /.test(line) ? bold(line) : /^\[\^\d+\]:/.test(line) ? dim(line) : line));

function summary({ runId, status, learnings, sources, usage }: ResearchResult): Text {
  const found = `${counted(learnings.length, 'finding')} from ${counted(sources.length, 'source')}`;
  const color = status === 'completed' ? 'green' : 'yellow';
  return [`Run ${shortId(runId)} `, styled(color, status), `: ${found}; ${describeUsage(usage)}`];
}

export function runOutput(result: ResearchResult): Output {
  const { runId, status, report, thinking, questions, relatedQuestions, searchSuggestions, warnings, error, files } =
    result;
  const next = nextStep(result);
  const asked = status === 'needs-approval' ? (result.plan?.questions ?? []).map(({ text }) => text) : questions;
  const lines = report ? reportLines(report) : asked.map((question, index) => `${index + 1}. ${question}`);
  return {
    json: result,
    lines: isUnderWay(status) ? [runId] : [...lines, ...(searchSuggestions ? ['', searchSuggestions] : [])],
    notes: [
      ...(thinking ? ['', bold("The model's reasoning"), dim(thinking)] : []),
      ...(relatedQuestions.length > 0
        ? [
            '',
            bold('Related questions'),
            ...relatedQuestions.map((text) => `  ${text}`),
            dim(`Ask next with: ${commandLine(`"…" --follow-up ${shortId(runId)}`)}`),
          ]
        : []),
      ...(report ? [''] : []),
      ...warningLines(warnings),
      ...(error ? [status === 'failed' ? errorLine(error.message) : error.message] : []),
      summary(result),
      ...(result.estimate ? [describeEstimate(result.estimate)] : []),
      ...files.map((file) => `Saved ${file}`),
      ...(next ? [next] : []),
    ],
    exitCode: EXIT_BY_STATUS[status],
  };
}

export function interruptedOutput(result: ResearchResult): Output {
  const headline = isUnderWay(result.status)
    ? 'Stopped waiting. The run goes on.'
    : "Interrupted. The run's place is saved.";
  return { json: result, notes: [headline, summary(result), nextStep(result) ?? []], exitCode: EXIT.interrupted };
}
