// How numbers, scales and units are spelled.
import { wordSet } from '../../text/text.ts';

/** Digits in any grouping: 1,200.5, 1.200,5, 1 200, 1'200, 1,20,000, .5, and versions such as 2.10.1. */
export const DIGITS = String.raw`\d{1,3}(?:[ ']\d{3}){1,6}(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+){0,8}|(?<=^|[\s$(-])\.\d+`;

/** What digits may mean, the likeliest first. Outside English, 1.200 and 1,200 can each be read in two ways. */
export function valuesOf(digits: string, foreign: boolean): number[] {
  const bare = digits.replace(/[ ']/g, '');
  const grouped = Number(bare.replace(/[.,]/g, ''));
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(bare)) {
    const decimal = grouped / 1000;
    return (bare.includes(',') ? [grouped, decimal] : [decimal, grouped]).slice(0, foreign ? 2 : 1);
  }
  if (/^\d{1,3}(?:(?:,\d{2,3})+,\d{3}|(?:\.\d{3}){2,})$/.test(bare)) return [grouped];
  const [, whole = '', fraction = ''] =
    /^(\d*|\d{1,3}(?:,\d{2,3})+(?=\.)|\d{1,3}(?:\.\d{3})+(?=,))(?:[.,](\d+))?$/.exec(bare) ?? [];
  return whole || fraction ? [Number(`${whole.replace(/[.,]/g, '')}.${fraction}`)] : [];
}

/** Chinese numerals that are plainly a figure: a percentage, or a number before 万 or 亿. */
export const HAN_NUMBER =
  /百分之([零一二两三四五六七八九十百]{1,6})|([一二两三四五六七八九十][零一二两三四五六七八九十百千]{0,7})(?=[万亿億])/g;

/** Rewrites a match of `HAN_NUMBER`. */
export function inDigits(_: string, percentage?: string, count?: string): string {
  let [total, digit] = [0, 0];
  for (const numeral of (percentage ?? count ?? '').replaceAll('两', '二')) {
    const power = '十百千'.indexOf(numeral) + 1;
    if (power > 0) total += (digit || 1) * 10 ** power;
    digit = power > 0 ? 0 : '零一二三四五六七八九'.indexOf(numeral);
  }
  return `${total + digit}${percentage ? '%' : ''}`;
}

const numbered = (words: string, first: number, step = 1): [string, number][] =>
  words.split(' ').map((word, index) => [word, first + index * step]);

export const CARDINALS = new Map([
  ...numbered('zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen', 0),
  ...numbered('fifteen sixteen seventeen eighteen nineteen', 15),
  ...numbered('twenty thirty forty fifty sixty seventy eighty ninety', 20, 10),
]);
export const ORDINALS = new Map(
  numbered('first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth', 1),
);
export const MULTIPLES = new Map([
  ...['twice', 'doubled', 'doubles', 'doubling'].map((word): [string, number] => [word, 2]),
  ...['thrice', 'tripled', 'triples', 'tripling'].map((word): [string, number] => [word, 3]),
  ['quadrupled', 4],
]);

/** Each key's spellings are separated by spaces. An underscore is a space within one. */
function bySpelling<Meaning>(rows: [Meaning, string][]): Map<string, Meaning> {
  return new Map(
    rows.flatMap(([meaning, spellings]) => [...wordSet(spellings)].map((word) => [word.replaceAll('_', ' '), meaning])),
  );
}

export const SCALES = bySpelling([
  [12, 'dozen'],
  [1e2, 'hundred'],
  [1e3, 'thousand thousands tausend mille mil mila duizend nghìn ngàn ribu тыс тысяч тысячи 千 천'],
  [1e4, '万 萬 만'],
  [1e5, 'lakh lakhs'],
  [
    1e6,
    `million millions mn mln mio millionen millón millones milhão milhões milione milioni miljoen milyon triệu juta
     млн миллион миллиона миллионов 百万 百萬 백만`,
  ],
  [1e7, 'crore crores 千万 千萬 천만'],
  [1e8, '亿 億 억'],
  [
    1e9,
    `billion billions bn bln mrd milliard milliards milliarde milliarden mil_millones mil_milhões bilhão bilhões
     miliardo miliardi miljard milyar miliar tỷ tỉ млрд миллиард миллиарда миллиардов 十亿`,
  ],
  [1e12, 'trillion trillions tn trn billionen billones trilhão trilhões nghìn_tỷ трлн 万亿 兆 조'],
]);
/** These are scales only next to a currency, or written onto the number. */
export const SCALE_LETTERS: Record<string, number> = { k: 1e3, m: 1e6, mm: 1e6, b: 1e9, t: 1e12 };

/** Figures of one dimension can be compared, once each is multiplied by its unit's factor. */
export interface Unit {
  dimension: string;
  factor: number;
}

const units = (dimension: string, spellings: Record<string, number>): [Unit, string][] =>
  Object.entries(spellings).map(([words, factor]) => [{ dimension, factor }, words]);

export const PERCENT: Unit = { dimension: 'percent', factor: 1 };
export const TIMES: Unit = { dimension: 'times', factor: 1 };
const DAY = 86_400;

export const isMoney = (unit?: Unit): boolean => unit?.dimension.startsWith('money') ?? false;

export const CURRENCIES = bySpelling(
  Object.entries({
    USD: '$ us$ usd dollar dollars us_dollars u.s._dollars dólares đô_la долларов 美元 ドル 달러',
    EUR: '€ eur euro euros евро 欧元 ユーロ',
    GBP: '£ gbp pounds_sterling 英镑',
    'yen or yuan': '¥ jpy yen 円 日元 cny rmb yuan 元',
    INR: '₹ inr rs rupee rupees',
    CAD: 'c$ ca$ cad canadian_dollars',
    AUD: 'a$ au$ aud australian_dollars',
    BRL: 'r$ brl reais',
    CHF: 'chf swiss_francs francs',
    KRW: '₩ krw 원',
    RUB: '₽ rubles roubles рублей',
    VND: '₫ vnd đồng',
  }).flatMap(([code, spellings]) => units(`money ${code}`, { [spellings]: 1 })),
);

export const UNITS = new Map([
  ...CURRENCIES,
  ...bySpelling([
    [PERCENT, '% percent per_cent pct prozent pour_cent por_ciento por_cento phần_trăm процентов'],
    [TIMES, 'x × times fold'],
    ...units('money USD', { 'cent cents ¢': 0.01 }),
    ...units('points', { 'percentage_point percentage_points pp': 1, 'basis_point basis_points bps': 0.01 }),
    ...units('time', {
      'ns nanosecond nanoseconds': 1e-9,
      'µs μs microsecond microseconds': 1e-6,
      'ms millisecond milliseconds': 1e-3,
      's sec secs second seconds': 1,
      'min mins minute minutes': 60,
      'h hr hrs hour hours': 3600,
      'day days': DAY,
      'week weeks': 7 * DAY,
      'month months': 30.4375 * DAY,
      'yr yrs year years': 365.25 * DAY,
      'decade decades': 3652.5 * DAY,
      centuries: 36_525 * DAY,
    }),
    ...units('data', {
      'bit bits': 1 / 8,
      'byte bytes': 1,
      'kb kib kilobyte kilobytes': 2 ** 10,
      'mb mib megabyte megabytes': 2 ** 20,
      'gb gib gigabyte gigabytes': 2 ** 30,
      'tb tib terabyte terabytes': 2 ** 40,
      'pb pib petabyte petabytes': 2 ** 50,
    }),
    ...units('bandwidth', { kbps: 1e3, mbps: 1e6, gbps: 1e9 }),
    ...units('length', {
      'nm nanometre nanometres nanometer nanometers': 1e-9,
      'mm millimetre millimetres millimeter millimeters': 1e-3,
      'cm centimetre centimetres centimeter centimeters': 0.01,
      'm metre metres meter meters': 1,
      'km kilometre kilometres kilometer kilometers': 1000,
      'inch inches': 0.0254,
      'ft foot feet': 0.3048,
      'mi mile miles': 1609.344,
    }),
    ...units('speed', { 'km/h kph kilometres_per_hour kilometers_per_hour': 1, 'mph miles_per_hour': 1.609344 }),
    ...units('mass', {
      'µg μg mcg microgram micrograms': 1e-6,
      'mg milligram milligrams': 1e-3,
      'g gram grams': 1,
      'kg kilo kilos kilogram kilograms': 1000,
      'ton tons tonne tonnes metric_tons': 1e6,
      'oz ounce ounces': 28.3495,
      'lb lbs': 453.592,
    }),
    ...units('volume', { 'ml millilitres milliliters': 1e-3, 'litre litres liter liters': 1, 'gallon gallons': 3.785 }),
    ...units('power', {
      'milliwatt milliwatts': 1e-3,
      'w watt watts': 1,
      'kw kilowatt kilowatts': 1e3,
      'mw megawatt megawatts': 1e6,
      'gw gigawatt gigawatts': 1e9,
      'tw terawatt terawatts': 1e12,
    }),
    ...units('energy', {
      milliwatt_hours: 1e-3,
      'wh watt_hours': 1,
      'kwh kilowatt_hour kilowatt_hours': 1e3,
      'mwh megawatt_hour megawatt_hours': 1e6,
      'gwh gigawatt_hour gigawatt_hours': 1e9,
      'twh terawatt_hour terawatt_hours': 1e12,
    }),
    ...units('voltage', { 'mv millivolt millivolts': 1e-3, 'v volt volts': 1, 'kv kilovolt kilovolts': 1e3 }),
    ...units('current', { 'milliamp milliamps milliamperes': 1e-3, 'amp amps ampere amperes': 1 }),
    ...units('charge', { 'mah milliamp_hours': 1e-3, 'ah amp_hours ampere_hours': 1 }),
    ...units('resistance', { 'ω ohm ohms': 1, 'kω kilohms': 1e3 }),
    ...units('pressure', { 'pa pascals': 1, hpa: 100, kpa: 1e3, mpa: 1e6, psi: 6894.76 }),
    ...units('frequency', { 'hz hertz': 1, khz: 1e3, 'mhz megahertz': 1e6, 'ghz gigahertz': 1e9 }),
    ...units('Celsius', { '°c °_c celsius degrees_celsius degrees_c': 1 }),
    ...units('Fahrenheit', { '°f °_f fahrenheit degrees_fahrenheit degrees_f': 1 }),
  ]),
]);

/** Symbols that only their case tells from another unit or a word: mW is not MW. */
export const CASED_UNITS: Record<string, string> = {
  mWh: 'milliwatt hours',
  mW: 'milliwatts',
  mA: 'milliamps',
  A: 'amps',
};

/** A pattern for any of these spellings, longest first. One that ends in a cased letter must end a word. */
export function anyOf(spellings: Iterable<string>): string {
  const escaped = [...spellings].sort((a, b) => b.length - a.length).map((word) => word.replace(/[$.]/g, '\\$&'));
  return `(?:${escaped.join('|').replaceAll(' ', '[ -]')})(?!(?<=[a-zà-ỹ])[a-zà-ỹ])`.replaceAll('à-ỹ', 'à-öø-ԯḀ-ỹ');
}
