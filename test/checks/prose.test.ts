import { expect, test } from 'vitest';
import { assertsFact, checkProse } from '../../src/checks/prose.ts';

const QUESTION = 'Which team plan should a small company choose, Acme Cloud or Bolt?';
const QUOTES: Record<string, string> = {
  acme: 'Acme Cloud charges $20 per seat each month for its Team plan.',
  bolt: 'The Bolt Team plan costs $12 per seat per month, billed annually.',
  uptime: 'Acme Cloud guarantees 99.95% uptime and offers phone support around the clock.',
  none: 'Bolt does not offer an uptime guarantee, and support is by email only.',
  germany: 'In 2024, heat pump sales in Germany fell by 46% to 193,000 units.',
  britain: 'Heat pump sales in the United Kingdom rose 56% in 2024, to 58,000 units.',
  nimbus: 'Nimbus reported revenue of $2.4 billion in 2023, up from $1.6 billion the year before.',
  sqlite: 'SQLite allows only one writer at a time.',
  postgres: 'PostgreSQL uses MVCC so that many writers can work concurrently.',
};

function check(sentence: string, cites: string, arithmetic?: string, translated = false) {
  const cited = cites.split(' ').map((name) => ({ claim: QUOTES[name], quote: QUOTES[name], context: '' }));
  const [expression, result] = arithmetic?.split(' = ') ?? [];
  const calculations = arithmetic ? [{ expression, result }] : [];
  return checkProse(sentence, { cited, question: QUESTION, calculations, translated });
}
const FOR_THE_JUDGE = { ok: true, needsJudge: true };
type Case = [sentence: string, cites: string, arithmetic?: string];

test.each<Case>([
  ['Bolt is cheaper than Acme Cloud, at $12 a seat against $20.', 'acme bolt'],
  ['Bolt is 40% cheaper than Acme Cloud.', 'acme bolt'],
  ['Bolt undercuts Acme Cloud by $8 per seat.', 'acme bolt'],
  ['Acme Cloud is the more expensive of the two.', 'acme bolt'],
  ['A team of 10 would pay $2,400 a year on Acme Cloud.', 'acme', '20 * 12 * 10 = $2,400'],
  ['For a ten-person team, the gap comes to $960 a year.', 'acme bolt', '(20 - 12) * 12 * 10 = $960'],
  ['That guarantee allows about 4.4 hours of downtime a year.', 'uptime', '(100 - 99.95) / 100 * 8760 = 4.4 hours'],
  ['Teams that cannot tolerate downtime should choose Acme Cloud, since Bolt offers no guarantee.', 'uptime none'],
  ['Unlike Bolt, Acme Cloud offers an uptime guarantee.', 'uptime none'],
  ['Acme Cloud offers 24/7 phone support.', 'uptime'],
  ['| Bolt | $12 | None | Email only |', 'bolt none'],
  ['Price per seat | $20 | $12', 'acme bolt'],
  ['The markets moved apart: German sales fell 46% while British sales grew 56%.', 'germany britain'],
  ['Germany still sold more than three times as many heat pumps as the UK.', 'germany britain'],
  ['Together the two countries sold 251,000 units.', 'germany britain', '193000 + 58000 = 251,000'],
  ['Nimbus grew its revenue by 50%.', 'nimbus'],
  ['Nimbus added $800 million in revenue.', 'nimbus', '2.4 - 1.6 = $800 million'],
  ['SQLite serialises writes, while PostgreSQL does not.', 'sqlite postgres'],
  ['This makes SQLite a poor fit for busy multi-user services.', 'sqlite'],
])('keeps the analysis "%s", for the judge', (...given) => {
  expect(check(...given)).toEqual(FOR_THE_JUDGE);
});

test.each<Case>([
  ['Bolt is 60% cheaper than Acme Cloud.', 'acme bolt'],
  ['Bolt undercuts Acme Cloud by $9 per seat.', 'acme bolt'],
  ['Bolt costs $20 per seat, and Acme Cloud costs $12.', 'acme bolt'],
  ['| Bolt | $20 | None |', 'acme bolt none'],
  ['Bolt offers an uptime guarantee.', 'none'],
  ['Heat pump sales in Germany rose by 46% in 2024.', 'germany britain'],
  ['Heat pump sales in the United Kingdom rose 56% in 2024.', 'germany'],
  ['Teams should choose Zenith.', 'acme bolt'],
  ['Nimbus grew its revenue by 33%.', 'nimbus'],
  ['Nimbus added $900 million in revenue.', 'nimbus', '2.4 - 1.6 = $900 million'],
  ['Acme Cloud has 37 seats, which cost $740.', 'acme', '20 * 37 = $740'],
  ['Otters sleep holding hands.', 'acme'],
])('rejects "%s"', (...given) => {
  expect(check(...given).ok).toBe(false);
});

test('a sentence that repeats its quote needs no judge', () => {
  expect(check(QUOTES.acme, 'acme bolt')).toEqual({ ok: true, needsJudge: false });
});

test.each([
  ['Năm 2024, doanh số máy bơm nhiệt tại Đức giảm 46% xuống còn 193.000 chiếc.', 'germany', '46%', '64%'],
  ['Doanh thu của Nimbus đạt 2,4 tỷ USD vào năm 2023.', 'nimbus', 'tỷ', 'triệu'],
  ['Bolt rẻ hơn Acme Cloud 40% mỗi tháng.', 'acme bolt', '40%', '55%'],
  ['2024年德国热泵销量下降46%，至19.3万台。', 'germany', '19.3', '193'],
  ['Nimbus 2023年的营收为二十四亿美元。', 'nimbus', '二十四', '三十'],
  ['Nimbus公司2023年的营收为24亿美元。', 'nimbus', 'Nimbus', 'Zenith'],
])('over English quotes, keeps "%s" and still checks it', (sentence, cites, right, wrong) => {
  for (const announced of [true, false]) {
    expect(check(sentence, cites, undefined, announced)).toEqual(FOR_THE_JUDGE);
    expect(check(sentence.replace(right, wrong), cites, undefined, announced).ok).toBe(false);
  }
});

test('English over English is checked in full, in a report that also has translated quotes', () => {
  const reversed = 'Heat pump sales in the United Kingdom fell 56% in 2024.';
  expect(check(reversed, 'britain', undefined, true).ok).toBe(false);
});

test.each([
  'Bolt is better.',
  'Bolt is the key choice.',
  'It is not.',
  'This section shows Bolt went bankrupt.',
  'The table below lists the vendors, all of which were fined for fraud.',
  'The sources do not say why the vendor went bankrupt.',
  'Công ty đã phá sản.',
  'Công ty phá sản:',
  'La empresa quebró:',
  'Das Unternehmen ist pleite.',
  '该公司已经破产。',
  '热泵更便宜：',
  'Компания обанкротилась.',
  'บริษัทล้มละลาย',
  '회사는 파산했다.',
  'أفلست الشركة.',
])('"%s" needs a citation', (sentence) => {
  expect(assertsFact(sentence, QUESTION)).toBe(true);
});

test.each([
  'The table below compares the two plans.',
  'Several factors matter here.',
  'The sources do not say whether Bolt offers refunds.',
  'The two differ in three ways:',
  'The choice depends on budget and reliability.',
  'Điều này có nghĩa là gì?',
  '这意味着什么？',
])('"%s" needs none', (sentence) => {
  expect(assertsFact(sentence, QUESTION)).toBe(false);
});
