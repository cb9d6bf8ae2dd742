import { expect, test } from 'vitest';
import { parseOptions } from '../../src/domain/parse-options.ts';
import { budgetsSchema } from '../../src/domain/service.ts';

test.each(['$0.50', ' $ .5 ', '0,50', '0,500', '0.50 USD', 'US$0.50', '0,5$'])('%j is half a dollar', (maxCost) => {
  expect(parseOptions(budgetsSchema, { maxCost })).toEqual({ maxCost: 0.5 });
});

test.each(['20,000', '20 000', '20\u202f000'])('%j is twenty thousand tokens', (maxTokens) => {
  expect(parseOptions(budgetsSchema, { maxTokens })).toEqual({ maxTokens: 20_000 });
});

test.each([{ maxCost: '1,500' }, { maxCost: '€5' }, { maxCost: '$' }, { maxTokens: '$5' }])(
  '%j is refused',
  (budget) => {
    expect(() => parseOptions(budgetsSchema, budget)).toThrow(/must be a (whole )?number/);
  },
);
