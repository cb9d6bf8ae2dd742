// Progress on stderr: redrawn in place on a terminal, and plain lines anywhere else.
import type { QuestionStatus } from '../domain/plan.ts';
import type { Wait } from '../domain/providers.ts';
import { isUnderWay } from '../domain/result.ts';
import { LOCAL_CALLER, type OnCount, type RunProgress } from '../domain/service.ts';
import { hearingWaits, waitsOf } from '../domain/waits.ts';
import {
  counted,
  describeStage,
  describeUsage,
  describeWait,
  nameOfSearch,
  searchesByQuestion,
} from '../report/status-text.ts';
import { bold, clip, columnsOf, dim, note, renderLines, styled, type Text } from './terminal.ts';

type Node = RunProgress['nodes'][number];

const FRAME_MS = 120;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const BAR_WIDTH = 24;
const { stderr } = process;

const spinner = (): Text => styled('cyan', SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length));

const MARKS: Record<Node['status'], () => Text> = {
  pending: spinner,
  done: () => styled('green', '✓'),
  failed: () => styled('red', '✗'),
  skipped: () => dim('–'),
};

const outcomeOf = ({ status, claims }: Node): string =>
  status === 'done' ? counted(claims.length, 'finding') : status === 'pending' ? '' : status;

const waitLine = (wait: Wait): Text => styled('yellow', describeWait(wait));

const QUESTION_MARKS: Record<QuestionStatus, Text> = {
  open: dim('○'),
  partial: styled('yellow', '◐'),
  answered: styled('green', '●'),
};

/** The sub-questions, each with its searches. Where rows are short, the searches that have ended give way. */
function planLines(progress: RunProgress, rows: number): Text[] {
  const width = Math.max(10, columnsOf(stderr) - 22);
  const linesWith = (isShown: (node: Node) => boolean): Text[] =>
    searchesByQuestion(progress).flatMap(({ question, searches }) => [
      ...(question ? [[QUESTION_MARKS[question.status], ` ${clip(question.text, width + 18)}`]] : []),
      ...searches
        .filter(isShown)
        .map((node, index, shown) => [
          dim(index === shown.length - 1 ? '└─ ' : '├─ '),
          MARKS[node.status](),
          ` ${clip(nameOfSearch(node), width)}  `,
          dim(outcomeOf(node)),
        ]),
    ]);
  const choices = [linesWith(() => true), linesWith(({ status }) => status === 'pending')];
  return choices.find(({ length }) => length <= rows) ?? linesWith(() => false).slice(0, rows);
}

export class Progress {
  readonly #started = Date.now();
  readonly #said = new Set<string>();
  readonly #timer = stderr.isTTY ? setInterval(() => this.#draw(), FRAME_MS).unref() : undefined;
  #label: string;
  #detail: () => Text[] = () => [];
  #rowsDrawn = 0;
  #sawRunUnderWay = false;

  constructor(label: string) {
    this.#label = label;
  }

  /** Each line is cut off at the terminal's edge: one that wrapped could not be erased. */
  #replace(lines: Text[]): void {
    const erase = this.#rowsDrawn > 0 ? `\x1b[${this.#rowsDrawn}F\x1b[J` : '';
    stderr.write(`${erase}\x1b[?7l${renderLines(lines, stderr)}\x1b[?7h`);
    this.#rowsDrawn = lines.length;
  }

  #draw(): void {
    const seconds = Math.floor((Date.now() - this.#started) / 1000);
    this.#replace([
      [spinner(), ' ', bold(this.#label), dim(`  ${seconds} s`)],
      ...this.#detail(),
      ...waitsOf(LOCAL_CALLER).map(waitLine),
    ]);
  }

  #sayOnce(key: string, line: string): void {
    if (!stderr.isTTY && !this.#said.has(key)) note(line);
    this.#said.add(key);
  }

  readonly #sayWait = (wait: Wait): void => this.#sayOnce(`${wait.on} ${wait.until}`, `  ${describeWait(wait)}`);

  /** A bar on a terminal, and elsewhere a line for each tenth. */
  counter(label: string): OnCount {
    return (done, total) => {
      const share = total > 0 ? Math.min(1, done / total) : 1;
      const filled = Math.round(share * BAR_WIDTH);
      const count = `${done.toLocaleString('en')} of ${total.toLocaleString('en')}`;
      this.#label = label;
      this.#detail = () => [
        ['  ', styled('cyan', '█'.repeat(filled)), dim('░'.repeat(BAR_WIDTH - filled)), `  ${count}`],
      ];
      this.#sayOnce(`${label} ${Math.floor(share * 10)}`, `${label}: ${count}`);
    };
  }

  readonly showRun = (progress: RunProgress): void => {
    const { status, phase, plan, nodes, usage, waits } = progress;
    this.#sawRunUnderWay ||= isUnderWay(status);
    if (!this.#sawRunUnderWay) return;
    // Also once the run has ended: its last queries may have finished since the look before.
    for (const node of nodes.filter((each) => each.status !== 'pending')) {
      this.#sayOnce(
        `${node.path} ${node.status}`,
        `  ${node.path} ${clip(nameOfSearch(node), 100)}: ${outcomeOf(node)}`,
      );
    }
    for (const { id, text, status: standing } of plan?.questions ?? []) {
      this.#sayOnce(`Q${id} ${standing}`, `  Q${id} ${clip(text, 160)} (${standing})`);
    }
    if (!isUnderWay(status)) return;
    this.#label = describeStage(progress);
    const latest = nodes.findLast(({ claims }) => claims.length > 0)?.claims.at(-1);
    this.#detail = () => [
      ...planLines(progress, Math.max(1, (stderr.rows || 24) - 5 - waits.length)),
      ...waits.map(waitLine),
      ...(latest && phase === 'researching' ? [dim(clip(`Found: ${latest}`, columnsOf(stderr) - 1))] : []),
      dim(describeUsage(usage)),
    ];
    this.#sayOnce(`${status} ${phase}`, this.#label);
    waits.forEach(this.#sayWait);
  };

  /** Shows progress while the work lasts, and leaves the terminal clean. */
  static async during<Value>(label: string, work: (progress: Progress) => Promise<Value>): Promise<Value> {
    const progress = new Progress(label);
    try {
      return await hearingWaits(LOCAL_CALLER, progress.#sayWait, () => work(progress));
    } finally {
      clearInterval(progress.#timer);
      if (progress.#rowsDrawn > 0) progress.#replace([]);
    }
  }
}
