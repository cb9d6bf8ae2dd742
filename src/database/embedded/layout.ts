import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';

/** The PostgreSQL inside the pinned PGlite. Another major cannot open its files, so it names their folder. */
export const POSTGRES_MAJOR = 19;
/** The system cuts a longer socket path short without a word, which would put the socket in a parent folder. */
const MAX_SOCKET_BYTES = 100;
/** PostgreSQL's own name for it, so that `psql -h FOLDER` connects too. */
const SOCKET_NAME = '.s.PGSQL.5432';

export type Layout = Record<'folder' | 'data' | 'lock' | 'pid' | 'log' | 'socket', string>;

/** Where a home's embedded database keeps its files. Creates the folders, for this user alone. */
export function prepareLayout(home: string): Layout {
  mkdirSync(join(home, 'database'), { recursive: true, mode: 0o700 });
  // The native call also settles the case of letters, so that `c:\` and `C:\` lead to one pipe.
  const folder = realpathSync.native(join(home, 'database'));
  return {
    folder,
    data: join(folder, `postgres-${POSTGRES_MAJOR}`),
    lock: join(folder, 'host.lock'),
    pid: join(folder, 'host.pid'),
    log: join(folder, 'host.log'),
    socket: prepareSocket(folder),
  };
}

function prepareSocket(folder: string): string {
  const name = createHash('sha256').update(folder).digest('hex').slice(0, 24);
  const user = process.getuid?.();
  if (user === undefined) return `\\\\.\\pipe\\deep-research-${name}`;

  const inHome = join(folder, 'socket');
  const fits = Buffer.byteLength(join(inHome, SOCKET_NAME)) <= MAX_SOCKET_BYTES;
  // Not the system's temporary folder: that depends on TMPDIR, and every process must arrive at the same path.
  const parent = fits ? inHome : `/tmp/deep-research-${user}-${name}`;
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const { uid, mode } = lstatSync(parent);
  if (uid !== user || mode & 0o077) {
    throw new Error(`${parent} is open to other users, so it must be deleted`);
  }
  return join(parent, SOCKET_NAME);
}
