import { judgePairs, type PairRuling } from '../checks/corroboration.ts';
import { checkStatements } from '../checks/statements.ts';
import { type Notice, noticeOf } from '../domain/errors.ts';
import { type QuotedFinding, referenced, wordsAt } from './findings.ts';
import { type Ports, remembered, unlessLost } from './ports.ts';

export interface JudgedClaims {
  /** Claims that the judge refused, and that gave way to their quotes. */
  overruled: number;
  /** Which findings of different sites agree or disagree. */
  pairs: PairRuling<number>[];
  /** Why some claims passed code's checks only, if any did. */
  unjudged?: Notice;
}

/** Has the findings' claims judged while the run goes on. The writer reads quotes, so nothing waits for this. */
export class ClaimJudging {
  readonly #ports: Ports;
  readonly #begun = new Set<number>();
  readonly #batches: Promise<void>[] = [];
  readonly #result: JudgedClaims = { overruled: 0, pairs: [] };

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  /** Starts on the paraphrases that are new to it. */
  begin(findings: QuotedFinding[]): void {
    const paraphrases = findings.filter(({ id, support }) => support === 'matched' && !this.#begun.has(id));
    for (const { id } of paraphrases) this.#begun.add(id);
    if (paraphrases.length === 0) return;
    const batch = this.#judge(paraphrases).catch(unlessLost(this.#ports, (error) => this.#noteLoss(error)));
    this.#batches.push(batch);
    // An error that ends the run is thrown by `finish`.
    void Promise.allSettled([batch]);
  }

  async settle(): Promise<void> {
    await Promise.allSettled(this.#batches);
  }

  /** Waits for the rulings, and then asks which of the claims as they now stand bear each other out. */
  async finish(reload: () => Promise<QuotedFinding[]>): Promise<JudgedClaims> {
    await this.settle();
    await Promise.all(this.#batches);
    const ports = this.#ports;
    const judge = ports.judges.research;
    if (!judge) return this.#result;
    const items = (await reload()).map(referenced);
    const basis = items.map(({ id }) => id);
    const pairs = await remembered(ports, 'pairs', basis, () => judgePairs(items, judge)).catch(
      unlessLost(ports, (error) => {
        ports.context.log.warn({ reason: error.message }, 'only identical sentences corroborate each other');
        return [];
      }),
    );
    return { ...this.#result, pairs };
  }

  #noteLoss(error: unknown): void {
    this.#result.unjudged = noticeOf(error);
  }

  async #judge(paraphrases: QuotedFinding[]): Promise<void> {
    const { judges, run, journal } = this.#ports;
    if (!judges.research) return;
    const statements = paraphrases.map(({ claim, quote, context }) => ({ text: claim, cited: [{ quote, context }] }));
    const rulings = await checkStatements(statements, { question: run.request.query, judge: judges.research });
    await journal.reviseFindings(
      paraphrases.map((finding, at) =>
        rulings[at]?.passed
          ? { id: finding.id, claim: finding.claim, support: 'judged' }
          : { id: finding.id, claim: wordsAt(finding.page, finding), support: 'verbatim' },
      ),
    );
    this.#result.overruled += rulings.filter(({ passed }) => !passed).length;
  }
}
