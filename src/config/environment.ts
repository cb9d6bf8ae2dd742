import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import envPaths from 'env-paths';
import { decodeText } from '../documents/decode.ts';
import { messageOf, usageError } from '../domain/errors.ts';
import { PACKAGE_NAME } from '../domain/package-info.ts';
import { shown } from '../domain/parse-options.ts';
import { localPath } from '../operations/local-paths.ts';
import { type GivenSettings, type Variables, variablesSchema } from './variables.ts';

type Environment = Record<string, string | undefined>;

/** One place that settings come from. */
interface Layer {
  /** As messages name it. Absent for the environment, which other tools share. */
  place?: string;
  file?: string;
  values: Environment;
}

const CALLED_ADDRESS = /(_BASE_URL|_API_URL|SEARXNG_URL|TRANCO_URL|_PROXY)$/;
const LOOPBACK_HOST = /(?<=^https?:\/\/(?:[^/]*@)?)(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])(?=[:/]|$)/i;
const PATH_NAMES = new Set(['DEEP_RESEARCH_HOME', 'GOOGLE_APPLICATION_CREDENTIALS', 'TRANCO_URL']);

function readLayer(file: string): Layer[] {
  let text: string;
  try {
    text = decodeText({ bytes: readFileSync(file) });
  } catch (error) {
    // A folder named .env is usually a Python environment.
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw usageError(`Cannot read the settings in ${file}: ${messageOf(error)}`, 'bad-setting');
  }
  const values: Environment = {};
  for (const [index, line] of text.split('\n').entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    // The line is not shown: it may be a key that was pasted without its name.
    if (!/^\s*(export\s+)?[\w.]+\s*=/.test(line))
      throw usageError(`Line ${index + 1} of ${file} is not NAME=value. Fix it, or start it with #.`, 'bad-setting');
    // No setting spans lines, so a line break here was the `\n` of a quoted Windows path such as "C:\new".
    for (const [name, value = ''] of Object.entries(parseEnv(line))) values[name] = value.replaceAll('\n', '\\n');
  }
  return [{ place: file, file, values }];
}

const layersIn = (folder: string): Layer[] => ['.env.local', '.env'].flatMap((name) => readLayer(join(folder, name)));

const layerOf = (layers: Layer[], name: string): Layer | undefined => layers.find(({ values }) => values[name]?.trim());

/** A path in a file is relative to that file. */
function settingIn(layers: Layer[], name: string): string | undefined {
  const layer = layerOf(layers, name);
  const value = layer?.values[name]?.trim();
  if (!value || !PATH_NAMES.has(name) || /^https?:\/\//i.test(value)) return value;
  if (name === 'TRANCO_URL' && value.toLowerCase() === 'off') return 'off';
  try {
    return localPath(value, layer?.file && dirname(layer.file));
  } catch (error) {
    throw usageError(`${name} (in ${layer?.place ?? 'the environment'}): ${messageOf(error)}`, 'bad-setting');
  }
}

/** In a container, `localhost` is the container. The addresses that we call are meant for the machine that runs it. */
function withLocalhostAs(host: string | undefined, name: string, value: string | undefined): string | undefined {
  if (!host || !value) return value;
  if (name === 'NO_PROXY') return /localhost|127\./.test(value) ? `${value},${host}` : value;
  return CALLED_ADDRESS.test(name) ? value.replace(LOOPBACK_HOST, host) : value;
}

function validate(layers: Layer[]): Variables {
  const names = Object.keys(variablesSchema.shape);
  const localhost = settingIn(layers, 'DEEP_RESEARCH_LOCALHOST');
  const given = names.map((name) => [name, withLocalhostAs(localhost, name, settingIn(layers, name))]);
  const parsed = variablesSchema.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => {
    const name = String(path[0]);
    return `${name} (in ${layerOf(layers, name)?.place ?? 'the environment'}) ${message}.`;
  });
  throw usageError([...new Set(problems)].join('\n'), 'bad-setting');
}

export interface SettingsSources {
  environment: Environment;
  packageRoot: string;
  /** From `--env-file`. */
  envFile?: string;
  /** A program's own, which outrank the environment. */
  given?: GivenSettings;
}

/** Written as the environment would hold them, so that the same schemas read them. */
function givenLayer(given: GivenSettings): Layer {
  const values: Environment = {};
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(variablesSchema.shape, name)) {
      const message = `There is no setting ${shown(name)}. Settings are named as in the environment, such as GEMINI_API_KEY.`;
      throw usageError(message, 'bad-setting');
    }
    const items = [value ?? []].flat();
    if (items.some((item) => typeof item !== 'string' && typeof item !== 'number'))
      throw usageError(`${name} (in settings) must be text, a number or a list of them.`, 'bad-setting');
    values[name] = items.join(',');
  }
  return { place: 'settings', values };
}

function namedLayer(file: string): Layer[] {
  const layers = readLayer(resolve(file));
  if (layers.length > 0) return layers;
  throw usageError(`There is no settings file at ${resolve(file)}. Give --env-file an absolute path.`, 'bad-setting');
}

/** A program's own win, then the environment, a named file, the home's, and the package's. The working folder is someone else's. */
export function readVariables({ environment, packageRoot, envFile, given: own = {} }: SettingsSources): {
  variables: Variables;
  home: string;
  files: string[];
  /** It was set for this product, and not only in the environment. */
  isOurs(name: string): boolean;
} {
  const { http_proxy: HTTP_PROXY, https_proxy: HTTPS_PROXY, no_proxy: NO_PROXY } = environment;
  const given = [
    givenLayer(own),
    { values: { HTTP_PROXY, HTTPS_PROXY, NO_PROXY } },
    { values: environment },
    ...(envFile ? namedLayer(envFile) : []),
  ];
  const scope = settingIn(given, 'DEEP_RESEARCH_ENV_FILES')?.toLowerCase() ?? 'all';
  const packaged = scope === 'all' ? layersIn(packageRoot) : [];
  const home = settingIn([...given, ...packaged], 'DEEP_RESEARCH_HOME') ?? envPaths(PACKAGE_NAME, { suffix: '' }).data;
  const layers: Layer[] = [...given, ...(scope === 'off' ? [] : layersIn(home)), ...packaged];
  return {
    variables: validate(layers),
    home,
    files: layers.flatMap(({ file }) => file ?? []),
    isOurs: (name) => layers.some(({ place, values }) => place && values[name]?.trim()),
  };
}
