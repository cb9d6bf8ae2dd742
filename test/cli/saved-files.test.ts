// Files other than documents, as people save them.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readQuestions } from '../../src/operations/evaluation-questions.ts';
import { readText } from '../../src/operations/read-text.ts';
import { reportText } from '../../src/operations/report-text.ts';
import { fixture, folderWith } from '../documents/support.ts';

const REPORT = '# Dues\n\nThe café opened in 2019 [1].\n';
const saved = (content: string | Buffer) => join(folderWith({ 'report.md': content }), 'report.md');

test.each([
  ['colour codes', REPORT.replace('2019', '\x1b[32m2019\x1b[0m')],
  ['a stray NUL', REPORT.replace('2019', '2019\0')],
  ['UTF-16 and CRLF', Buffer.from(`\ufeff${REPORT.replaceAll('\n', '\r\n')}`, 'utf16le')],
])('a report with %s is read like a clean one, to submit and to verify', async (_name, content) => {
  expect([await readText(saved(content)), await reportText(saved(content))]).toEqual([REPORT, REPORT]);
});

test.each(['harbour.docx', 'harbour.pdf'])('%s is not taken for text', async (name) => {
  await expect(readText(saved(fixture(name)))).rejects.toThrow('is not a text file');
});

test('questions may be saved as one array', () => {
  const text = JSON.stringify([{ id: 'dues', prompt: 'What are the dues?' }, {}, { prompt: 'Who pays?' }], null, 2);
  expect(readQuestions(text, 'q.json')).toEqual({
    questions: [
      { id: 'dues', prompt: 'What are the dues?' },
      { id: 'item-3', prompt: 'Who pays?' },
    ],
    warnings: [{ code: 'bad-row', message: 'Item 2 of q.json was skipped. prompt is required.' }],
  });
  expect(() => readQuestions(text.slice(0, -1), 'q.json')).toThrow('q.json starts as a JSON array, but is not one');
});
