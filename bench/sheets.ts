// Time and memory of `add` for a workbook and a CSV file, at a tenth of the size and then in full:
// npm run bench:sheets -- [ROWS]   (by default 100,000 rows of 8 columns)
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { xlsxOf } from '../test/documents/office.ts';

const HEADER = ['Invoice', 'Customer', 'Port', 'Cargo', 'Day', 'Tonnes', 'Amount', 'Remark'];
const PORTS = ['Marstal', 'Bergen', 'Leith', 'Vigo', 'Gdynia', 'Cork', 'Turku'];
const CARGOES = ['timber', 'grain', 'salt', 'steel coil', 'frozen fish'];

const rowOf = (i: number): (string | number)[] => [
  `INV-${100_000 + i}`,
  `Customer ${i % 4000}`,
  PORTS[i % PORTS.length] ?? '',
  CARGOES[i % CARGOES.length] ?? '',
  new Date(Date.UTC(2020, 0, i % 1500)).toISOString().slice(0, 10),
  (i * 37) % 9000,
  ((i * 7919) % 1_000_000) / 100,
  i % 3 ? 'Paid in full on arrival' : 'Held for inspection',
];

const most = Number(process.argv[2] ?? 100_000);
const scratch = mkdtempSync(join(tmpdir(), 'bench-sheets-'));
try {
  for (const type of ['xlsx', 'csv']) {
    for (const count of [most / 10, most]) {
      const rows = [HEADER, ...Array.from({ length: count }, (_, i) => rowOf(i))];
      const folder = join(scratch, `${type}-${count}`);
      mkdirSync(folder);
      writeFileSync(join(folder, `ledger.${type}`), type === 'csv' ? rows.join('\n') : xlsxOf(rows));
      console.log(`\n${type}, ${count} rows`);
      // A process of its own, so that its peak memory is that of this file alone.
      const add = fileURLToPath(new URL('add.ts', import.meta.url));
      if (spawnSync(process.execPath, [...process.execArgv, add, folder], { stdio: 'inherit' }).status !== 0)
        process.exitCode = 1;
    }
  }
} finally {
  rmSync(scratch, { recursive: true });
}
