// Time and memory of `add` for a workbook and a CSV file, at a tenth of the size and then in full:
// npm run bench:sheets -- [ROWS]   (by default 100,000 rows of 8 columns)
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { xlsxOf } from '../test/documents/office.ts';
import { ledgerOf } from './ledger.ts';

const most = Number(process.argv[2] ?? 100_000);
const scratch = mkdtempSync(join(tmpdir(), 'bench-sheets-'));
try {
  for (const type of ['xlsx', 'csv']) {
    for (const count of [most / 10, most]) {
      const rows = ledgerOf(count);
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
