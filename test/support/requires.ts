import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/**
 * What some tests need beyond `npm install`. Each has a setting; programs are also looked for on PATH.
 * `.ci/run` provides them all.
 */
const NEEDS = {
  postgres: { setting: 'TEST_POSTGRES_URL', what: "a PostgreSQL server's superuser URL" },
  pgvector: { setting: 'TEST_PGVECTOR_URL', what: 'the superuser URL of a PostgreSQL server that has pgvector' },
  chromium: { setting: 'TEST_CHROMIUM', programs: ['chromium', 'chromium-browser', 'google-chrome'] },
  pdftotext: { setting: 'TEST_PDFTOTEXT', programs: ['pdftotext'] },
  pdfinfo: { setting: 'TEST_PDFINFO', programs: ['pdfinfo'] },
  tmux: { setting: 'TEST_TMUX', programs: ['tmux'] },
  compose: { setting: 'TEST_DOCKER_COMPOSE', programs: ['docker-compose'] },
  pgbouncer: { setting: 'TEST_PGBOUNCER', programs: ['pgbouncer'] },
  llamaServer: { setting: 'TEST_LLAMA_SERVER', programs: ['llama-server'] },
} satisfies Record<string, { setting: string; what?: string; programs?: string[] }>;

type Need = keyof typeof NEEDS;

const FALLBACKS: Partial<Record<Need, string>> = { postgres: process.env.TEST_DATABASE_URL };

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

const onPath = (programs: string[]): string | undefined =>
  programs
    .flatMap((program) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program)))
    .find(isExecutable);

/** Gives `found` back. When it is missing, says that tests are skipped, or throws in CI, where nothing may be. */
function requiresThat<T>(found: T, fix: string): T {
  if (found) return found;
  if (process.env.CI) throw new Error(`CI must not skip tests: ${fix}.`);
  process.stderr.write(`Skipping some tests: ${fix}.\n`);
  return found;
}

/** The URL or path of a need: `const chromium = requires('chromium'); describe.skipIf(!chromium)(…)`. */
export function requires(need: Need): string | undefined {
  const { setting, what, programs = [] }: { setting: string; what?: string; programs?: string[] } = NEEDS[need];
  const fix = what ? `set ${setting} to ${what}` : `install ${programs[0]}, or set ${setting} to its path`;
  return requiresThat(process.env[setting] || FALLBACKS[need] || onPath(programs), fix);
}
