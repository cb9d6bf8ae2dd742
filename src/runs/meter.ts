// Holds the paid calls that are made outside a run's loop to the same budgets as those inside it.
import { budgetReached, isBudgetReached, type Notice } from '../domain/errors.ts';
import type { CallContext, EmbeddingPrice, LanguageModel } from '../domain/providers.ts';
import type { Budgets, Caller } from '../domain/service.ts';
import type { Spend } from '../domain/usage.ts';
import { announceWait } from '../domain/waits.ts';
import { Budget } from '../research/budget.ts';
import { ceilingNotice, underCeilings } from './budgets.ts';
import type { RunsOptions } from './parts.ts';
import { refuseUnpriced } from './resolve.ts';

/** One operation's account. */
export interface Meter {
  context: CallContext;
  /** The same model, whose calls start only if they fit. They count here under any context. */
  model(model: LanguageModel | null): LanguageModel | null;
  spends: Spend[];
  warnings: Notice[];
}

export function createMeter(
  budgets: Budgets,
  { policy, log, scrub }: Pick<RunsOptions, 'policy' | 'log' | 'scrub'>,
  { caller, signal }: { caller: Caller; signal?: AbortSignal },
): Meter {
  const { maxCost, maxTokens } = underCeilings(budgets, policy.ceilings);
  const spends: Spend[] = [];
  const warnings: Notice[] = [];
  const budget = new Budget({ maxCost, maxTokens, maxPages: 0 }, () => spends);
  const overspent = new AbortController();

  function explained(error: unknown): unknown {
    if (!isBudgetReached(error)) return error;
    const ceiling = ceilingNotice(error, budgets, policy.ceilings);
    return ceiling ? budgetReached(`${error.message} ${ceiling.message}`, error.budget) : error;
  }

  function spend(entry: Spend): void {
    spends.push(entry);
    log.info({ spend: entry }, 'Spent outside a run');
  }

  /** Aborts as well as throws, since an embedding that merely fails is only a warning. */
  function afford<Result>(price: EmbeddingPrice, start: () => Promise<Result>): Promise<Result> {
    try {
      return budget.embed('report', price, start);
    } catch (refusal) {
      overspent.abort(explained(refusal));
      throw overspent.signal.reason;
    }
  }

  const context: CallContext = {
    signal: signal ? AbortSignal.any([signal, overspent.signal]) : overspent.signal,
    log,
    spend,
    afford,
    warn: ({ code, message }) => void warnings.push(scrub({ code, message })),
    waiting: (wait) => announceWait(caller, scrub(wait)),
  };

  function model(unmetered: LanguageModel | null): LanguageModel | null {
    if (!unmetered) return null;
    const metered = budget.meter(unmetered, 'report');
    return {
      ...unmetered,
      async generate(request, callers) {
        if (unmetered.price(request.role, 1, 1) === null) {
          refuseUnpriced(`the model "${unmetered.names[request.role]}"`, budgets, policy);
        }
        const spendOnBoth = (entry: Spend): void => {
          spend(entry);
          if (callers.spend !== spend) callers.spend(entry);
        };
        return metered
          .generate(request, { waiting: context.waiting, ...callers, spend: spendOnBoth })
          .catch((error: unknown) => {
            throw explained(error);
          });
      },
    };
  }

  return { context, model, spends, warnings };
}
