import fc from 'fast-check';
import { expect, test } from 'vitest';
import { platformSegment } from '../../src/text/segmenter.ts';
import { splitSentences } from '../../src/text/sentences.ts';

const sentencesOf = (text: string) => splitSentences(text, 'markdown').map(({ start, end }) => text.slice(start, end));

test('dots after a closed quotation are read', () => {
  const text = 'She said, "We sail at dawn." ... Nobody came. The tide turned.';
  expect(sentencesOf(text).join(' ')).toBe(text);
  expect(sentencesOf(text).at(-1)).toBe('The tide turned.');
});

test('an abbreviated scale does not end a sentence', () => {
  expect(sentencesOf('Es kostet ca. 1,25 Mio. Euro im Jahr. Das ist viel.')).toEqual([
    'Es kostet ca. 1,25 Mio. Euro im Jahr.',
    'Das ist viel.',
  ]);
});

test('a sentence in brackets ends there, and an aside does not', () => {
  expect(sentencesOf('(You need no backup of the standby.) Slots are not copied.')).toHaveLength(2);
  expect(sentencesOf('Acme (Holdings of the U.S.) Limited paid.')).toHaveLength(1);
});

test("a footnote's marker stays with its sentence", () => {
  expect(sentencesOf('Entry is free.[^1] Meals are not.')).toEqual(['Entry is free.[^1]', 'Meals are not.']);
});

test('no punctuation makes the splitter throw or lose a word', () => {
  const unit = fc.constantFrom('Go', ' on', ' ', '.', '...', '?', '!', '"', '“', '”', "'", '(', ')', '。', '«', '»');
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 25 }), (rest) => {
      const text = `So ${rest}`;
      expect(sentencesOf(text).join('').replaceAll(' ', '')).toBe(text.replaceAll(' ', ''));
    }),
    { seed: 11, numRuns: 2000 },
  );
});

test('without sentencex, titles and initials still do not end a sentence', () => {
  expect(platformSegment('Dr. J. Okafor paid $3.50 in the U.S. Senate. See Fig. 2 now.')).toEqual([
    'Dr. J. Okafor paid $3.50 in the U.S. Senate. ',
    'See Fig. 2 now.',
  ]);
});
