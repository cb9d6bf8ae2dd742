// Checks that a statement names nobody and nothing that its evidence does not.

import { termsOf } from '../text/terms.ts';
import { wordSet } from '../text/text.ts';
import type { Fault, Reading, Word } from './wording.ts';

/** Capitalised, but they identify nothing. */
const GENERIC = wordSet(`
  inc corp corporation co ltd llc plc gmbh company group dr mr mrs ms prof professor president sir jr i ok prince princess lord lady king queen senator minister chief executive officer director general
  ai api apis ceo cfo cto cpu cpus gpu gpus ram ssd os io it tv pc ui url http sql gdp usd eur gbp id faq roi saas
  llm llms ev evs internet web`);
/** Names of one place or people that do not share a root. */
const ALIASES = [
  'us|usa|united states|america|american|americans',
  'uk|united kingdom|britain|british',
  'eu|european union',
  ...`france|french netherlands|dutch spain|spanish switzerland|swiss denmark|danish poland|polish finland|finnish
    ireland|irish scotland|scottish wales|welsh england|english greece|greek norway|norwegian portugal|portuguese
    thailand|thai belgium|belgian mexico|mexican philippines|filipino`.split(/\s+/),
].map((names) => new RegExp(`\\b(?:${names})\\b`));
/** Ordinary words that open sentences and that no ending gives away. */
const COMMON = new Set(
  termsOf(`overall together instead meanwhile therefore hence otherwise still even like unlike despite given although
    whereas since among across beyond without many several every one another first last next today often people staff
    revenue profit cost price growth demand supply output income turnover value rate speed size time work use support
    data research study evidence survey trial report paper team firm market model system plan product service tool
    method approach risk result test review audit source page article author choose pick prefer consider avoid keep
    note expect start set run free high low new old small large long short good best total average annual latency
    throughput memory storage power energy headcount uptake footfall traffic volume budget funding debt pay yes`),
);
const COMMON_ENDING =
  /(?:ing|ly|ed|[^aeious]s|es|tion|sion|ment|ity|ness|ance|ence|ship|ive|ous|ful|able|er|est|al|ic|ure|age)$/;
const REPORTING_VERB =
  /^(?:found|finds|said|says|reported|reports|showed|shows|announced|estimated|estimates|argues|argued|claims|confirmed|et)$/;

const isCapitalised = ({ raw, figure }: Word): boolean => !figure && /^\p{Lu}/u.test(raw);
/** PostgreSQL, H100 and max_wal_size are names wherever they stand, in any language. */
const isCoined = ({ raw, figure }: Word): boolean => !figure && /\p{Ll}\p{Lu}|\p{L}\d|\w_\w/u.test(raw);
const isAcronym = ({ raw }: Word): boolean => /^(?:\p{Lu}\.?){2,6}s?$/u.test(raw);
const bare = ({ lower }: Word): string => lower.replace(/'s$/, '');
const rootOf = (name: string): string => name.replace(/(?<=\p{L}{4})(?:ians?|ans?|ese|ish|ia|[aeiys])$/u, '');

/** Whether these words are spelled out, or abbreviated, by the acronym. */
function hasInitials(words: Word[], acronym: string): boolean {
  const initials = (chosen: Word[]): string => chosen.map(({ lower }) => lower[0] ?? ' ').join('');
  const content = words.filter(({ term }) => term);
  return acronym.length > 2
    ? initials(content).includes(acronym) || initials(words).includes(acronym)
    : content
        .map((word) => (isCapitalised(word) ? word.lower[0] : ' '))
        .join('')
        .includes(acronym);
}

function runAround(words: Word[], at: number): Word[] {
  const inRun = (word?: Word): boolean =>
    word !== undefined &&
    word.phrase - (words[at]?.phrase ?? 0) < 2 &&
    (isCapitalised(word) || /^(?:of|and|for)$/.test(word.lower));
  let [from, to] = [at, at + 1];
  while (inRun(words[from - 1])) from--;
  while (inRun(words[to])) to++;
  return words.slice(from, to);
}

function isKnown(words: Word[], at: number, sources: Reading[]): boolean {
  const word = words[at] as Word;
  const name = bare(word);
  if (GENERIC.has(name)) return true;
  const run = runAround(words, at);
  const phrase = run.map(bare).join(' ');
  const aliases = ALIASES.filter((alias) => alias.exec(phrase)?.[0].split(' ').includes(name));
  return sources.some((source) => {
    if (source.terms.has(word.term) && !isAcronym(word)) return true;
    const names = source.words.filter((other) => isCapitalised(other) || isCoined(other));
    return (
      source.words.some(
        (other, index) =>
          bare(other) === name.replace(/(?<=\p{L}{2})s$/u, '') ||
          bare(other) === name ||
          other.lower + (source.words[index + 1]?.raw.toLowerCase() ?? '') === name,
      ) ||
      names.some(
        (other) =>
          rootOf(bare(other)) === rootOf(name) ||
          (Math.min(name.length, other.lower.length) >= 7 &&
            (other.lower.startsWith(name) || name.startsWith(other.lower))),
      ) ||
      aliases.some((alias) => alias.test(names.map(bare).join(' '))) ||
      (isAcronym(word) && hasInitials(source.words, word.raw.replace(/\.|s$/g, '').toLowerCase())) ||
      (run.length > 1 &&
        names.some(
          (other) => isAcronym(other) && other.lower.includes(name.charAt(0)) && hasInitials(run, other.lower),
        ))
    );
  });
}

/** A name in the quotes that stands where this one does, and that the statement does not use. */
function rivalOf(statement: Reading, at: number, quotes: Reading[]): Word | undefined {
  const sameWord = (a?: Word, b?: Word): boolean =>
    a !== undefined && b !== undefined && (a.term || a.lower) === (b.term || b.lower);
  const [before, after, next] = [-1, 1, 2].map((step) => statement.words[at + step]);
  for (const { words } of quotes) {
    const rival = words.find((word, index) => {
      if (
        !word.term ||
        statement.terms.has(word.term) ||
        !(isCapitalised(word) || isCoined(word)) ||
        (word.opens && looksCommon(word))
      )
        return false;
      const follows = sameWord(after, words[index + 1]) && words[index + 1]?.phrase === word.phrase;
      return follows
        ? Boolean(after?.term) || sameWord(next, words[index + 2]) || sameWord(before, words[index - 1])
        : !after && sameWord(before, words[index - 1]) && sameWord(statement.words[at - 2], words[index - 2]);
    });
    if (rival) return rival;
  }
  return undefined;
}

/** Whether the context uses a name as the quote uses its rival, and so for something else: "Acme costs", "Bolt costs". */
function isSibling(name: Word, rival: Word, sources: Reading[], quotes: Reading[]): boolean {
  const after = (readings: Reading[], { term }: Word): string[] =>
    readings.flatMap(({ words }) =>
      words.flatMap((word, at) => (word.term === term ? (words[at + 1]?.lower ?? []) : [])),
    );
  const contexts = sources.filter((source) => !quotes.includes(source));
  return after(contexts, name).some((next) => after(quotes, rival).includes(next));
}

function looksCommon(word: Word): boolean {
  return !isCoined(word) && !isAcronym(word) && (COMMON.has(word.term) || COMMON_ENDING.test(word.lower));
}

/** "Uber bought it" over "Lyft bought it" or over Lyft's row of a table: name or not, the subject is another. */
function replacesSubject(statement: Reading, at: number, quotes: Reading[]): boolean {
  const [word, next] = [statement.words[at] as Word, statement.words[at + 1]];
  // A plural may be a fair word for the subject: "Researchers found".
  if (!next || next.phrase !== word.phrase || COMMON.has(word.term) || /(?:s|ing|ed)$/.test(word.lower)) return false;
  return quotes.some(({ words, text }) => {
    const [first] = words;
    if (text.startsWith('|') && first && isCapitalised(first)) return !statement.terms.has(first.term);
    return words.some(
      ({ opens, term, lower }, index) =>
        opens && (term || /^(?:it|he|she|they)$/.test(lower)) && next.term && words[index + 1]?.term === next.term,
    );
  });
}

export interface NameOptions {
  /** Names may be spelled otherwise than in the evidence. */
  translated?: boolean;
  /** A name may be given more fully than in the evidence: "Ada Lovelace" for "Lovelace". */
  fullerNames?: boolean;
}

/** The first name in the statement that none of `sources` holds. */
export function nameFault(
  statement: Reading,
  quotes: Reading[],
  sources: Reading[],
  { translated, fullerNames }: NameOptions = {},
): Fault | undefined {
  const { words, text } = statement;
  // German capitalises every noun. In a text in another script, a word in Latin letters was not translated.
  const capitalsTell = translated
    ? /[^\P{L}\p{sc=Latin}]{2}/u.test(text)
    : !/\b(?:und|ist|nicht|wurde|eine?|für)\b|\b[Dd](?:er|as|ie) \p{Lu}/u.test(text);
  const label = /^[^:.]{1,40}:/.test(text) ? 0 : -1;
  for (const [at, word] of words.entries()) {
    const mayBeName =
      isCoined(word) || (capitalsTell && isCapitalised(word) && word.raw.length > 1 && (word.term || isAcronym(word)));
    if (!mayBeName || (translated && (isAcronym(word) || !/^[a-z]/.test(word.lower)))) continue;
    if (isKnown(words, at, quotes)) continue;
    const rival = rivalOf(statement, at, quotes);
    // The context may supply a subject, but not in place of the one that the quote names.
    const displaces =
      rival &&
      !quotes.some(({ words: quoted }) =>
        runAround(quoted, quoted.indexOf(rival)).some(({ term }) => statement.terms.has(term)),
      );
    if (isKnown(words, at, sources) && !(displaces && isSibling(word, rival, sources, quotes))) continue;
    const isPartlyKnown = (): boolean =>
      runAround(words, at).some(
        (part) =>
          part.term &&
          isCapitalised(part) &&
          !GENERIC.has(part.lower) &&
          quotes.some((quote) => quote.words.some((other) => other.term === part.term && isCapitalised(other))),
      );
    if (fullerNames && !rival && isPartlyKnown()) continue;
    const next = words[at + 1];
    const hasCapitalAnyway = !translated && (word.opens || word.clause === label || text.startsWith('|'));
    if (hasCapitalAnyway && !isCoined(word) && !isAcronym(word) && !replacesSubject(statement, at, quotes)) {
      const actsAsName =
        rival ||
        word.lower.endsWith("'s") ||
        REPORTING_VERB.test(next?.lower ?? '') ||
        /^(?:stud|report|survey)/.test(next?.lower ?? '');
      if (looksCommon(word) || !actsAsName) continue;
    }
    return rival
      ? { kind: 'contradicted', reason: `It says "${word.raw}" where the source says "${rival.raw}".` }
      : { kind: 'not-stated', reason: `The source does not mention "${word.raw}".` };
  }
  return undefined;
}
