import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { loadSettings } from '../../src/config/settings.ts';
import { variablesSchema } from '../../src/config/variables.ts';
import { defaultBackend } from '../../src/providers/settings.ts';

let root: string;
let home: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'settings-'));
  home = join(root, 'données');
  mkdirSync(home);
});
afterEach(() => rmSync(root, { recursive: true }));

const load = (environment: Record<string, string> = {}, envFile?: string) =>
  loadSettings({ environment: { DEEP_RESEARCH_HOME: home, ...environment }, packageRoot: root, envFile });

describe('where settings come from', () => {
  test('the environment, a named file, the home and the package, in that order, with an empty value unset', () => {
    const files = ['named', 'données/.env.local', 'données/.env', '.env.local', '.env'].map((name) => join(root, name));
    for (const [index, file] of files.entries()) writeFileSync(file, `GEMINI_MODEL=model-${index}`);
    expect(load({ GEMINI_MODEL: 'given' }, files[0]).providers.gemini?.model).toBe('given');
    for (const [index, file] of files.entries()) {
      expect(load({ GEMINI_MODEL: ' ' }, files[0]).providers.gemini?.model).toBe(`model-${index}`);
      writeFileSync(file, 'GEMINI_MODEL=');
    }
    expect(load().providers.gemini?.model).toBeUndefined();
  });

  test("never the working folder, whose DATABASE_URL is another application's", () => {
    const [project, before] = [join(root, 'project'), process.cwd()];
    mkdirSync(project);
    for (const name of ['.env', '.env.local'])
      writeFileSync(join(project, name), 'DATABASE_URL=postgresql://shop/orders');
    process.chdir(project);
    try {
      expect(load().database.url).toBeUndefined();
    } finally {
      process.chdir(before);
    }
  });

  test("the package's file can move the home, whose files are then read", () => {
    writeFileSync(join(root, '.env.local'), 'DEEP_RESEARCH_HOME=données');
    writeFileSync(join(home, '.env'), 'DEEP_RESEARCH_QUEUE=nightly');
    expect(load({ DEEP_RESEARCH_HOME: '' })).toMatchObject({ home, queue: 'nightly' });
  });

  test('DEEP_RESEARCH_ENV_FILES narrows which files are read', () => {
    for (const folder of [root, home]) writeFileSync(join(folder, '.env'), '');
    expect(load({ DEEP_RESEARCH_ENV_FILES: 'home' }).files).toEqual([join(home, '.env')]);
    expect(load({ DEEP_RESEARCH_ENV_FILES: 'off' }).files).toEqual([]);
  });

  test('a path is relative to its file, and ~ is the home folder', () => {
    writeFileSync(join(home, '.env'), 'TRANCO_URL=lists/top.csv\nGOOGLE_APPLICATION_CREDENTIALS=~/key.json');
    const { tranco, providers } = load();
    expect(tranco).toBe(join(home, 'lists/top.csv'));
    expect(providers.vertex?.credentialsFile).toBe(join(homedir(), 'key.json'));
  });

  test('a Python environment named .env is not a settings file', () => {
    mkdirSync(join(root, '.env'));
    expect(load().files).toEqual([]);
  });
});

describe('a file as people save it', () => {
  const text = 'GEMINI_API_KEY=abc-123\n# café\n\nexport GEMINI_MODEL = "my model"  # why\nVERTEX_MODEL="C:\\new"\n';
  const windows = text.replaceAll('\n', '\r\n');
  test.each(
    Object.entries({
      'plain UTF-8': Buffer.from(text),
      'UTF-8 with a mark, CRLF': Buffer.from(`\uFEFF${windows}`),
      'UTF-16 LE': Buffer.from(`\uFEFF${windows}`, 'utf16le'),
      'UTF-16 BE': Buffer.from(`\uFEFF${windows}`, 'utf16le').swap16(),
      'windows-1252': Buffer.from(windows, 'latin1'),
    }),
  )('%s', (_name, bytes) => {
    writeFileSync(join(home, '.env.local'), bytes);
    expect(load().providers).toMatchObject({
      gemini: { apiKey: 'abc-123', model: 'my model' },
      vertex: { model: 'C:\\new' },
    });
  });

  test('a key pasted without its name is refused by line, and not shown', () => {
    writeFileSync(join(home, '.env'), 'LOG_LEVEL=info\nAIzaSecret\n');
    expect(load).toThrow(`Line 2 of ${join(home, '.env')} is not NAME=value. Fix it, or start it with #.`);
  });
});

describe('values', () => {
  test.each([
    ['BACKEND', 'gpt', 'gemini, vertex, openrouter, openai, anthropic, none'],
    ['DEEP_RESEARCH_SEARCH', 'firecrawl, google', 'one of firecrawl'],
    ['QUALITY_THRESHOLD', '0,4', 'from 0 to 1'],
    ['MCP_HTTP_PORT', '70000', 'from 0 to 65535'],
    ['DEEP_RESEARCH_MAX_COST', '$5', 'such as 0.50'],
    ['OPENAI_BASE_URL', 'localhost:11434', 'starts with http://'],
    ['DATABASE_URL', 'mysql://root:hunter2@db/app', 'postgresql://user'],
    ['GEMINI_API_KEY', '“AIza123”', 'copy it again'],
    ['MCP_AUTH_SECRET_KEY', 'hunter2', 'at least 32'],
    ['DEEP_RESEARCH_PRICES', 'llama=cheap', 'my-model=0.30/2.50'],
    ['DEEP_RESEARCH_QUEUE', 'a:b', 'letters, digits'],
  ])('%s=%s is refused with its place and the fix, and the value is not repeated', (name, value, fix) => {
    writeFileSync(join(home, '.env'), `${name}=${value}`);
    expect(load).toThrow(expect.objectContaining({ kind: 'usage', message: expect.stringContaining(fix) }));
    expect(load).toThrow(`${name} (in ${join(home, '.env')})`);
    expect(load).not.toThrow(value);
  });

  test('other spellings are understood', () => {
    const settings = load({
      BACKEND: 'Gemini',
      DEEP_RESEARCH_SEARCH: 'Wikipedia, arxiv',
      FIRECRAWL_API_KEY: 'fc-1',
      FIRECRAWL_API_URL: 'http://localhost:3002/',
      DEEP_RESEARCH_PRICES: 'llama3:8b=0/.5',
      TRANCO_URL: 'OFF',
      https_proxy: 'http://proxy:3128',
    });
    expect(settings).toMatchObject({ search: ['wikipedia', 'arxiv'], tranco: 'off' });
    expect(settings.providers).toMatchObject({
      backend: 'gemini',
      firecrawl: { apiKey: 'fc-1', baseUrl: 'http://localhost:3002' },
      prices: { 'llama3:8b': { input: 0, output: 0.5 } },
      proxy: { httpsProxy: 'http://proxy:3128' },
    });
  });

  test("Anthropic's key chooses it from a file of ours, and not from the environment alone", () => {
    expect(defaultBackend(load({ ANTHROPIC_API_KEY: 'sk-for-another-tool' }).providers)).toBe('none');
    writeFileSync(
      join(home, '.env.local'),
      'ANTHROPIC_API_KEY=sk-ant-1\nEXA_API_KEY=exa-1\nDEEP_RESEARCH_PRICES=m=2/8/.2',
    );
    const { providers, secrets } = load();
    expect(defaultBackend(providers)).toBe('anthropic');
    expect(providers).toMatchObject({ exa: { apiKey: 'exa-1' }, prices: { m: { cached: 0.2 } } });
    expect(secrets).toEqual(expect.arrayContaining(['sk-ant-1', 'exa-1']));
  });

  test('a missing --env-file is refused', () => {
    expect(() => load({}, join(root, 'absent'))).toThrow('There is no settings file at');
  });
});

describe('the documentation', () => {
  const names = Object.keys(variablesSchema.shape);
  const rows = [...readFileSync('docs/configuration.md', 'utf8').matchAll(/^\| (`[A-Z][^|]+)\|([^|]*)\|/gm)].flatMap(
    ([, cell, byDefault]) => cell!.match(/[A-Z_]+/g)!.map((name) => ({ name, byDefault: byDefault!.trim() })),
  );

  test('has one row for every setting, and no other', () => {
    expect(rows.map(({ name }) => name).sort()).toEqual(names.toSorted());
  });

  test("gives the code's defaults", () => {
    const defaults = Object.entries(variablesSchema.parse({})).filter(([, value]) => String(value) !== '');
    const documented = Object.fromEntries(rows.map(({ name, byDefault }) => [name, byDefault]));
    expect(documented).toMatchObject(Object.fromEntries(defaults.map(([name, value]) => [name, `\`${value}\``])));
  });

  test('.env.local.example holds only real settings with good values', () => {
    const lines = readFileSync('.env.local.example', 'utf8').match(/(?<=^(# )?)[A-Z_]+=.*/gm)!;
    expect(names).toEqual(expect.arrayContaining(lines.map((line) => line.split('=')[0])));
    writeFileSync(join(home, '.env.local'), lines.join('\n'));
    expect(load().ceilings.maxCost).toBe(1);
  });
});
