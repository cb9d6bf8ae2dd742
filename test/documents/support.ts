import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parseDocument } from '../../src/documents/parse.ts';
import type { Notice } from '../../src/domain/errors.ts';
import type { Page } from '../../src/domain/pages.ts';
import type { Spend } from '../../src/domain/usage.ts';
import { locationOf } from '../../src/text/location.ts';
import { silentLog } from '../support/database.ts';

export const fixture = (name: string) => readFileSync(new URL(`../fixtures/documents/${name}`, import.meta.url));

export const parse = (name: string, content: string | Uint8Array, url = `file:///${name}`) =>
  parseDocument({ bytes: Buffer.from(content), url, name });

export function recordingContext(signal = new AbortController().signal) {
  const warnings: Notice[] = [];
  const spends: Spend[] = [];
  const warn = (warning: Notice) => void warnings.push(warning);
  return { signal, log: silentLog, warn, spend: (spend: Spend) => void spends.push(spend), warnings, spends };
}

export function folderWith(files: Record<string, string | Uint8Array>) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'documents-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** The drawing commands for lines of 10-point Courier from the top of a page. An empty line leaves a gap. */
export const typed = (lines: string[]) =>
  `BT /F 10 Tf 12 TL 50 750 Td ${lines.map((line) => `(${line}) '`).join(' ')} ET`;

/** A PDF with these page contents. It has no cross-reference table, which readers rebuild. */
export function pdfOf(contents: (string | Buffer)[], { trailer = '', filter = '' } = {}) {
  const kids = contents.map((_, i) => `${3 + 2 * i} 0 R`).join(' ');
  const font = '/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>';
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Kids[${kids}]/Count ${contents.length}>>`,
    ...contents.flatMap((content, i) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]${font}/Contents ${4 + 2 * i} 0 R>>`,
      `<</Length ${content.length}${filter}>>\nstream\n${content.toString('latin1')}\nendstream`,
    ]),
  ];
  const body = objects.map((object, i) => `${i + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R${trailer}>>\n%%EOF\n`, 'latin1');
}

/** A document's page, with the messages of its warnings. */
export async function read(name: string, content: string | Uint8Array = fixture(name), keepLinks = false) {
  const context = recordingContext();
  const page = await parseDocument(
    { bytes: Buffer.from(content), url: `file:///${name}`, name, keepLinks },
    { context },
  );
  return { ...page, warnings: context.warnings.map(({ message }) => message) };
}

export const placeOf = (page: Page, words: string) =>
  locationOf(page, { start: page.text.indexOf(words), end: page.text.indexOf(words) + words.length });
