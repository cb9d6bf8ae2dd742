// One loopback server that stands in for every provider, and refuses what the real services refuse.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { ProviderSettings } from '../../../src/providers/settings.ts';
import { anthropicRoute } from './anthropic.ts';
import { catalogueRoutes } from './catalogues.ts';
import { chatRoutes } from './chat.ts';
import { type Conditions, latencyMs, randomFor, troubleFor } from './conditions.ts';
import { firecrawlRoutes } from './firecrawl.ts';
import { geminiRoutes } from './gemini.ts';
import { keyedSearchRoutes } from './keyed-searches.ts';
import { openSourceRoutes } from './open-sources.ts';
import { perplexityRoutes } from './perplexity.ts';
import { API_KEY, type Call, type Reply, type Route, type Service, type Speech, type Trouble } from './protocol.ts';
import { siteRoute } from './sites.ts';
import { SMALL_WEB, Web, type WebPage } from './web.ts';

export { generateWeb } from './generated-web.ts';
export { API_KEY, type Call } from './protocol.ts';
export { type Step, stepOf } from './steps.ts';
export { QUESTION, RELATED_QUESTION, SMALL_WEB, type WebPage } from './web.ts';

/**
 * What a script makes of a call: a named trouble, `hang` (never answer), `drop` (cut the connection), a model's
 * words, a raw reply, or nothing, to let it through. A script may wait first, and so hold the call.
 */
export type Action = Trouble | 'hang' | 'drop' | Speech | Reply | undefined;
export type Script = (call: Call) => Action | Promise<Action>;

export type Doubles = Awaited<ReturnType<typeof startDoubles>>;

/** Google credentials that sign in at the doubles. */
function writeCredentials(folder: string, url: string): string {
  const [file, subject] = [join(folder, 'credentials.json'), join(folder, 'subject-token')];
  writeFileSync(subject, 'subject');
  const credentials = {
    type: 'external_account',
    audience: '//iam.example/pool',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `${url}/sts/token`,
    credential_source: { file: subject },
  };
  writeFileSync(file, JSON.stringify(credentials));
  return file;
}

function send(response: ServerResponse, { status = 200, headers, body }: Reply): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

export async function startDoubles({ pages = SMALL_WEB, ...initial }: Conditions & { pages?: WebPage[] } = {}) {
  const routes = [
    ...firecrawlRoutes,
    ...geminiRoutes,
    ...chatRoutes,
    ...perplexityRoutes(),
    ...openSourceRoutes,
    ...keyedSearchRoutes,
    ...catalogueRoutes,
    anthropicRoute,
    siteRoute,
  ];
  const web = new Web(pages);
  const calls: Call[] = [];
  const arrivals = new Map<string, number>();
  let conditions: Conditions = initial;
  let script: Script | undefined;

  async function answer(route: Route, call: Call): Promise<(Reply & { delayMs?: number }) | 'hang' | 'drop'> {
    const refuse = (
      trouble: Trouble,
      reason: string = trouble,
      waitSeconds = conditions.retryAfterSeconds ?? 1,
    ): Reply => route.refuse(trouble, { call, reason, waitSeconds });
    if (!route.isAuthorised(call.headers, call.body)) return refuse('bad-key');
    try {
      Object.assign(call, route.read(call));
    } catch (error) {
      return refuse('bad-request', String(error));
    }
    const scripted = await script?.(call);
    const random = randomFor(call, arrivals, conditions);
    const drawn = scripted ? undefined : troubleFor(call, calls, random, conditions);
    const action = scripted || drawn?.trouble || {};
    if (action === 'hang' || action === 'drop') return action;
    if (typeof action === 'string') return refuse(action, action, drawn?.waitSeconds);
    const reply = 'body' in action ? action : route.serve(call, web, action);
    call.status = reply.status ?? 200;
    return { ...reply, delayMs: latencyMs(call, random, conditions) };
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams, hostname, href } = new URL(request.url ?? '/', 'http://doubles');
    const path = hostname.endsWith('.example') ? href : pathname;
    const route = routes.find(({ pattern }) => pattern.test(`${request.method} ${path}`));
    if (!route) return send(response, { status: 404, body: { error: `No double for ${request.method} ${path}` } });
    const { headers } = request;
    const raw = await text(request);
    const body = raw && headers['content-type']?.includes('json') ? JSON.parse(raw) : Object.fromEntries(searchParams);
    const tokens = { inputTokens: 0, outputTokens: 0, reasoningTokens: 0 };
    const call: Call = {
      provider: route.provider,
      service: route.service,
      path,
      headers,
      body,
      input: '',
      ...tokens,
      start: Date.now(),
    };
    calls.push(call);
    let timer: NodeJS.Timeout | undefined;
    response.on('close', () => {
      call.end ??= Date.now();
      clearTimeout(timer);
    });

    const reply = await answer(route, call);
    if (reply === 'hang' || call.end) return;
    if (reply === 'drop') return void response.destroy();
    call.status = reply.status ?? 200;
    const finish = (): void => {
      call.end = Date.now();
      send(response, reply);
    };
    if (reply.delayMs) timer = setTimeout(finish, reply.delayMs);
    else finish();
  }

  const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    handle(request, response).catch((error) =>
      send(response, { status: 400, body: { error: `The double failed: ${error}` } }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const folder = mkdtempSync(join(tmpdir(), 'doubles-'));
  const credentialsFile = writeCredentials(folder, url);
  const contact = 'Tests tests@doubles.example';

  const env = {
    GEMINI_API_KEY: API_KEY,
    GOOGLE_GEMINI_BASE_URL: url,
    FIRECRAWL_KEY: API_KEY,
    FIRECRAWL_BASE_URL: url,
    TRANCO_URL: 'off',
  };
  const settings = {
    contact,
    gemini: { apiKey: API_KEY, baseUrl: url },
    firecrawl: { apiKey: API_KEY, baseUrl: url },
    vertex: { project: 'doubles', credentialsFile, baseUrl: url },
    openai: { apiKey: API_KEY, baseUrl: `${url}/openai/v1`, model: 'local-model' },
    openrouter: { apiKey: API_KEY, baseUrl: `${url}/openrouter/v1` },
    perplexity: { apiKey: API_KEY, baseUrl: `${url}/perplexity` },
    searxng: { baseUrl: `${url}/searxng` },
    wikipedia: { baseUrl: `${url}/wikipedia` },
    arxiv: { baseUrl: `${url}/arxiv` },
    sec: { baseUrl: `${url}/sec` },
    anthropic: { apiKey: API_KEY, baseUrl: `${url}/anthropic` },
    brave: { apiKey: API_KEY, baseUrl: `${url}/brave` },
    tavily: { apiKey: API_KEY, baseUrl: `${url}/tavily` },
    exa: { apiKey: API_KEY, baseUrl: `${url}/exa` },
    openalex: { baseUrl: `${url}/openalex` },
    pubmed: { baseUrl: `${url}/pubmed` },
  } satisfies ProviderSettings;

  return {
    url,
    /** Points the product at Gemini and Firecrawl. */
    env,
    /** The same, with every other provider set up too. */
    fullEnv: {
      ...env,
      DEEP_RESEARCH_CONTACT: contact,
      VERTEX_PROJECT_ID: settings.vertex.project,
      GOOGLE_APPLICATION_CREDENTIALS: credentialsFile,
      GOOGLE_VERTEX_BASE_URL: url,
      OPENAI_API_KEY: API_KEY,
      OPENAI_BASE_URL: settings.openai.baseUrl,
      OPENAI_MODEL: settings.openai.model,
      OPENROUTER_API_KEY: API_KEY,
      OPENROUTER_BASE_URL: settings.openrouter.baseUrl,
      PERPLEXITY_API_KEY: API_KEY,
      PERPLEXITY_BASE_URL: settings.perplexity.baseUrl,
      SEARXNG_URL: settings.searxng.baseUrl,
      WIKIPEDIA_BASE_URL: settings.wikipedia.baseUrl,
      ARXIV_BASE_URL: settings.arxiv.baseUrl,
      SEC_BASE_URL: settings.sec.baseUrl,
      ANTHROPIC_API_KEY: API_KEY,
      ANTHROPIC_BASE_URL: settings.anthropic.baseUrl,
      BRAVE_API_KEY: API_KEY,
      BRAVE_BASE_URL: settings.brave.baseUrl,
      TAVILY_API_KEY: API_KEY,
      TAVILY_BASE_URL: settings.tavily.baseUrl,
      EXA_API_KEY: API_KEY,
      EXA_BASE_URL: settings.exa.baseUrl,
      OPENALEX_BASE_URL: settings.openalex.baseUrl,
      PUBMED_BASE_URL: settings.pubmed.baseUrl,
    },
    /** Lets the product's own reader reach the pages at `http://….example`, with the doubles as its proxy. */
    sitesEnv: { HTTP_PROXY: url, NO_PROXY: '127.0.0.1', DEEP_RESEARCH_ALLOWED_HOSTS: '*' },
    /** For `createProviders`. */
    settings,
    web,
    /** Every request, refused ones included, in order of arrival. */
    calls,
    /** The calls that were accepted, and so would be billed. */
    served: (service?: Service): Call[] =>
      calls.filter(
        (call) =>
          call.status === 200 && (service ? call.service === service : !['other', 'site'].includes(call.service)),
      ),
    /** Replaces the script that sees each valid call first. */
    script(next?: Script): void {
      script = next;
    },
    configure(changes: Conditions): void {
      conditions = { ...conditions, ...changes };
    },
    /** Forgets the calls, the script and any change of conditions. The web stays as it is. */
    reset(): void {
      calls.length = 0;
      arrivals.clear();
      script = undefined;
      conditions = initial;
    },
    async close(): Promise<void> {
      rmSync(folder, { recursive: true, force: true });
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
