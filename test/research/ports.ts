// The loop with its ports in memory: no database, queue or HTTP, and a model that each test can script.
import { hashOf } from '../../src/domain/hash.ts';
import { parseRequest } from '../../src/domain/parse-request.ts';
import { summariseUsage } from '../../src/domain/usage.ts';
import { executeRun } from '../../src/research/research.ts';
import { bm25 } from '../../src/text/rank.ts';
import { splitPassages } from '../../src/text/sentences.ts';
import { termsOf } from '../../src/text/terms.ts';
import { replyTo, tokensIn } from '../support/doubles/model.ts';
import { stepOf } from '../support/doubles/steps.ts';

export interface ModelCall {
  step: string;
  input: string;
  schema?: any;
  output?: string;
  signal?: AbortSignal;
}
/** An object is sent as JSON. With undefined, the model double answers. */
type Answer = (call: ModelCall) => unknown;

const PRICES = { main: [1.5, 7.5], fast: [0.1, 0.4] };
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };

function journalInMemory() {
  const record = { plan: null, nodes: [], findings: [], sources: [] };
  const steps = new Map();
  const addSearches = async (searches) => {
    for (const search of searches.filter(({ path }) => !record.nodes.some((node) => node.path === path))) {
      record.nodes.push({ ...search, status: 'pending', error: null, repaired: 0 });
    }
  };
  const journal = {
    load: async () => structuredClone(record),
    addSearches,
    async savePlan(plan, searches) {
      record.plan = plan;
      await addSearches(searches);
    },
    async finishSearch({ path, status, error = null, repaired = 0, findings = [], sources = [] }) {
      Object.assign(
        record.nodes.find((node) => node.path === path),
        { status, error, repaired },
      );
      for (const finding of findings) {
        if (record.findings.some((held) => ['pageId', 'start', 'end'].every((key) => held[key] === finding[key])))
          continue;
        record.findings.push({ ...finding, id: record.findings.length + 101, runId: 'run', nodePath: path });
      }
      for (const source of sources) {
        const held = record.sources.find(({ pageId }) => pageId === source.pageId);
        if (held) held.relevance = Math.max(held.relevance, source.relevance);
        else record.sources.push({ ...source });
      }
    },
    async reviseFindings(revisions) {
      for (const revision of revisions)
        Object.assign(
          record.findings.find(({ id }) => id === revision.id),
          revision,
        );
    },
    async step(key, compute) {
      if (!steps.has(key)) steps.set(key, JSON.stringify({ value: await compute() }));
      return JSON.parse(steps.get(key)).value;
    },
    async setPhase() {},
  };
  return { record, journal };
}

function ranked(query, items, textOf) {
  const scores = bm25(
    termsOf(query),
    items.map((item) => termsOf(textOf(item))),
  );
  return items
    .map((item, at) => ({ ...item, score: scores[at] }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
}

function knowledgeInMemory(known) {
  const pages = [];
  const store = (page, owner) => {
    const stored = { format: 'markdown', publishedAt: null, partial: false, ...page, owner };
    pages.push({ ...stored, id: pages.length + 1, hash: hashOf(page.text), fetchedAt: new Date().toISOString() });
    return pages.at(-1);
  };
  const knowledge = {
    savePages: async (list, owner) => list.map((page) => store(page, owner)),
    findPage: async (url) => pages.find((page) => page.url === url && page.owner === null),
    getPages: async (ids) => pages.filter(({ id }) => ids.includes(id)),
    findSearch: async () => undefined,
    saveSearch: async () => {},
    async recallPassages({ text, scope, limit }) {
      const seen = pages.filter(({ id }) => scope.kind !== 'pages' || scope.pageIds.includes(id));
      const all = seen.flatMap((page) =>
        splitPassages(page.text, page.format).map((span) => ({
          ...span,
          pageId: page.id,
          text: page.text.slice(span.start, span.end),
        })),
      );
      return ranked(text, all, (passage) => passage.text).slice(0, limit);
    },
    recallFindings: async () => recalled,
    termWeights: async (terms) => new Map(terms.map((term) => [term, 1])),
    embedFindings: async () => {},
  };
  const recalled = known.map(({ owner = null, ...page }) => {
    const { id, text } = store({ title: 'Known', ...page }, owner);
    return { pageId: id, start: 0, end: text.length, claim: text, context: '', support: 'verbatim' };
  });
  return { knowledge, store };
}

export interface World {
  /** `delayMs` holds a page back. */
  web?: { url: string; title: string; markdown: string; publishedAt?: string; delayMs?: number }[];
  /** The user's own files, by name. */
  documents?: Record<string, string>;
  /** Pages that earlier runs quoted whole. */
  known?: { url: string; text: string; owner?: string }[];
  answers?: Record<string, Answer>;
  task?: object;
  contextTokens?: number;
}

/** One run. `attempt` executes it from wherever it stands, with these options changed. */
export function loop(
  options: object,
  { web = [], documents = {}, known = [], answers = {}, task = { kind: 'research' }, contextTokens = 200_000 }: World,
) {
  const { record, journal } = journalInMemory();
  const { knowledge, store } = knowledgeInMemory(known);
  const documentIds = Object.entries(documents).map(
    ([name, text]) => store({ url: `file:///${name}`, title: name, text }, 'local').id,
  );
  const seen = { calls: [] as ModelCall[], queries: [] as string[], fetched: [] as string[] };
  const spends = [];
  const price = (role, input, output) => (input * PRICES[role][0] + output * PRICES[role][1]) / 1e6;

  const model = {
    names: { main: 'model', fast: 'model' },
    contextTokens,
    price,
    async generate({ role, system, prompt, schema, maxOutputTokens }, { spend, signal }) {
      signal.throwIfAborted();
      const call: ModelCall = { step: stepOf({ service: 'model', schema } as never), input: prompt, schema, signal };
      seen.calls.push(call);
      const answer = (await answers[call.step]?.(call)) ?? replyTo(prompt, schema);
      const whole = typeof answer === 'string' ? answer : JSON.stringify(answer);
      call.output = whole.slice(0, maxOutputTokens * 4);
      const [inputTokens, outputTokens] = [system + prompt + JSON.stringify(schema ?? ''), call.output].map(tokensIn);
      spend({
        kind: 'model',
        provider: 'test',
        item: role,
        quantity: 1,
        usd: price(role, inputTokens, outputTokens),
        inputTokens,
        outputTokens,
      });
      const complete = call.output === whole && !whole.endsWith('✂');
      return {
        text: call.output.replace('✂', ''),
        thinking: null,
        finishReason: complete ? 'stop' : 'length',
        complete,
      };
    },
  };
  const webSearch = {
    name: 'the test web',
    async search({ text, limit }) {
      seen.queries.push(text);
      const hits = ranked(text, web, ({ title, markdown }) => `${title} ${markdown}`).slice(0, limit);
      return hits.map(({ url, title, publishedAt = null }) => ({ url, title, snippet: '', publishedAt }));
    },
  };
  const reader = {
    async read(url, _options, { spend }) {
      seen.fetched.push(url);
      const { title, markdown, delayMs } = web.find((page) => page.url === url);
      if (delayMs) await new Promise((resolve) => setTimeout(resolve, delayMs));
      spend({ kind: 'page', provider: 'test', item: 'pages', quantity: 1, usd: 0 });
      return { url, title, text: markdown, format: 'markdown', publishedAt: null, partial: false };
    },
  };

  async function attempt(changes = {}) {
    const given = parseRequest({ ...options, ...changes });
    const search = given.search ?? (documentIds.length + given.from.length > 0 ? [] : ['firecrawl']);
    const warnings = [];
    const outcome = await executeRun({
      run: {
        id: 'run',
        task,
        request: { ...given, search },
        owner: 'local',
        createdAt: new Date(0).toISOString(),
        documentIds,
      },
      journal,
      knowledge,
      model: given.backend === 'none' ? null : model,
      webSearch: search.includes('firecrawl') ? webSearch : null,
      hitReader: reader,
      directReader: reader,
      popularityOf: () => 'unknown',
      isIntranet: (url) => url.includes('.intranet.'),
      qualityThreshold: 0.3,
      context: {
        signal: new AbortController().signal,
        log: QUIET,
        spend: (entry) => spends.push(entry),
        warn: (warning) => warnings.push(warning),
      },
      spent: () => spends,
      exclusively: (_key, _signal, work) => work(),
    } as never);
    return { ...outcome, warnings, usage: summariseUsage(spends) };
  }
  const callsTo = (step: string) => seen.calls.filter((call) => call.step === step);
  return { ...seen, record, attempt, callsTo };
}

/** A run, executed once. */
export async function runLoop(options: object, world: World) {
  const run = loop(options, world);
  return { ...run, ...(await run.attempt()) };
}

/** An assessor that gives every sub-question this status, and asks for these searches. */
export const ruling =
  (status: string, searches: unknown[] = [], more = {}): Answer =>
  ({ input }) => ({
    rulings: [...input.matchAll(/^\[Q(\d+)\]/gm)].map(([, id]) => ({
      questionId: `Q${id}`,
      status,
      findingIds: ['F1'],
      missing: '',
    })),
    searches,
    ...more,
  });

/** A judge that refuses the statements that have these words. */
export const refusing =
  (words: RegExp): Answer =>
  ({ input }) =>
    Object.fromEntries(
      [...input.matchAll(/^(s\d+)\b.*/gm)].map(([line, id]) => [id, words.test(line) ? 'not-stated' : 'supported']),
    );
