// Time and memory of `add`, on a new database and then again with nothing changed:
// npm run bench:add -- [FILES [PARAGRAPHS] | FOLDER]   (by default 5,000 generated files of 2 paragraphs; at most 10)
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createApp } from '../src/app.ts';
import { loadSettings } from '../src/config/settings.ts';
import { LOCAL_CALLER } from '../src/domain/service.ts';
import { freshDatabase } from '../test/support/database.ts';
import { generatePage } from './zipf-text.ts';

function writeNotes(folder: string, count: number, paragraphs: number): void {
  for (let i = 0; i < count; i++) {
    writeFileSync(
      join(folder, `${i}.md`),
      generatePage(i)
        .text.split(/(?=^## )/m, paragraphs)
        .join(''),
    );
  }
}

const [subject = '5000', paragraphs = '2'] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), 'bench-add-'));
const generated = /^\d+$/.test(subject);
if (generated) writeNotes(scratch, Number(subject), Number(paragraphs));

const { database, env, close } = await freshDatabase();
const environment = { ...env, TRANCO_URL: 'off', BACKEND: 'none', DEEP_RESEARCH_ENV_FILES: 'home' };
const app = await createApp(loadSettings({ environment }), { face: 'cli' });
try {
  console.log(database.embedded ? 'Embedded database' : 'Server database');
  for (const pass of ['First', 'Second']) {
    const started = performance.now();
    const sources = [generated ? scratch : subject];
    const { added, unchanged, failed } = await app.add({ sources, embed: false, caller: LOCAL_CALLER });
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    console.log(`${pass} pass: ${added} added, ${unchanged} unchanged, ${failed} failed, in ${seconds} s`);
  }
  console.log(`Processor time, apart from the database: ${(process.cpuUsage().user / 1e6).toFixed(1)} s`);
  console.log(`Peak memory, apart from the database: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
} finally {
  await app.close();
  await close();
  rmSync(scratch, { recursive: true });
}
