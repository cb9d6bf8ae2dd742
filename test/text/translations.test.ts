import { expect, test } from 'vitest';
import { ENGLISH_LABELS } from '../../src/report/labels.ts';
import { labelsMatching } from '../../src/report/translations.ts';

test.each([
  [
    'Die Fähre legt jeden Morgen um sieben Uhr ab, und bei Sturm wird der Betrieb ohne Ankündigung eingestellt. ',
    'Quellen',
  ],
  ['Chuyến phà khởi hành lúc bảy giờ mỗi sáng và ngừng hoạt động khi có bão mà không báo trước. ', 'Nguồn'],
  ['The ferry leaves at seven every morning, and in a storm the service is stopped without any notice. ', 'Sources'],
])('labels follow the language of “%s”, and keep their slots', async (sentence, sources) => {
  const labels = await labelsMatching(sentence.repeat(3));
  const slotsOf = (all) => Object.values(all).map((label: string) => label.match(/\{\d\}/g));
  expect([labels.sources, slotsOf(labels)]).toEqual([sources, slotsOf(ENGLISH_LABELS)]);
});
