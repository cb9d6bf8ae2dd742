import { onTestFinished } from 'vitest';
import {
  type CustomModel,
  type CustomModelRequest,
  type CustomSearch,
  type CustomSearchQuery,
  openResearcher,
  type ResearcherOptions,
} from '../../src/index.ts';
import { SMALL_WEB } from '../support/doubles/index.ts';
import { replyTo } from '../support/doubles/model.ts';

export const SMALL = { depth: 1, breadth: 2, save: false };

/** Opens researchers with these settings, each closed when its test ends. */
export const opener =
  (common: Record<string, string>) =>
  async ({ settings, ...custom }: ResearcherOptions = {}) => {
    const researcher = await openResearcher({ ...custom, settings: { ...common, ...settings } });
    onTestFinished(researcher.close);
    return researcher;
  };

/** A class that refers to itself, as a client of an SDK does. */
export class OwnModel implements CustomModel {
  readonly self = this;
  readonly calls: CustomModelRequest[] = [];
  price?: CustomModel['price'] = { input: 1, output: 2 };
  before = async (_request: CustomModelRequest): Promise<unknown> => undefined;

  constructor(readonly name: string) {}

  async generate(request: CustomModelRequest) {
    this.calls.push(request);
    await this.before(request);
    return { text: replyTo(request.prompt, request.schema), usage: { inputTokens: 1000, outputTokens: 100 } };
  }
}

export function ownSearch(name: string, price?: number) {
  const queries: CustomSearchQuery[] = [];
  const search: CustomSearch['search'] = async (query) => {
    queries.push(query);
    return SMALL_WEB.slice(0, 4).map(({ url, title, markdown }) => ({ url, title, text: markdown }));
  };
  return { name, price, search, queries };
}

/** Holds a model's calls until their signals fire. Resolves with the first of them. */
export const holdCalls = (model: OwnModel) =>
  new Promise<CustomModelRequest>((reached) => {
    model.before = (request) => {
      reached(request);
      return new Promise(() => {});
    };
  });
