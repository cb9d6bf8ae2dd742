// Checks the sentences of a report. Code rules on figures, names and plain reversals, and leaves inferences to the judge.

import { termsOf } from '../text/terms.ts';
import { checkReading, sameWording, senseFault } from './claims.ts';
import { coverage } from './coverage.ts';
import { type Calculation, calculate } from './figures/arithmetic.ts';
import { figureFault } from './figures/compare.ts';
import type { Figure } from './figures/find.ts';
import { nameFault } from './names.ts';
import { hasDirection } from './opposites.ts';
import { countShared, type Evidence, isEnglish, isForeign, type Reading, read, readEvidence } from './wording.ts';

export interface ProseEvidence {
  cited: { claim: string; quote: string; context: string }[];
  question: string;
  /** The arithmetic behind computed figures. Those that the sentence does not use are ignored. */
  calculations: Calculation[];
  /** Some of the report's quotes may be in another language than the report. */
  translated: boolean;
}

export type ProseCheck = { ok: true; needsJudge: boolean } | { ok: false; reason: string };

/** A sentence with this much of its evidence's wording restates it, so it must point the same way. */
const RESTATES = 0.6;
const RELATES = 0.2;
const REASONS =
  /\b(?:should|better|best|choice|choose|prefer\w*|recommend\w*|suits?|suited|suggests?|impl(?:y|ies)|means?|makes?|therefore|thus|so|overall|together|balance|trade-?offs?|matters?|worth|likely|points? to|in (?:short|practice))\b/i;
const SUPPOSES = /\b(?:if|unless|should|would|otherwise|whether)\b/i;
const SETS_A_CASE = /^(?:for an?|suppos\w+|assum\w+)\b/i;
/** In "…, while Bolt does not", what is denied is left unsaid. */
const ELLIPSIS = /,? (?:while|whereas|but) [^,]{1,40}(?: not|n't| cannot)\W*$/;
/** These bring in a fact, whatever else the sentence is about. */
const REPORTS =
  /\b(?:shows?|finds?|found|proves?|confirms?|concludes?|argues?) (?:that\b|\p{Lu})|\b(?:because|why|(?:which|who) (?:was|were|ha[sd]|have|is|are))\b/u;
/** Words about the discussion rather than about the world. */
const DISCOURSE = new Set(
  termsOf(`section report table overview summary summarise summarize comparison compare contrast list follow next turn look
    cover examine describe discuss outline present explain consider consideration address explore review set lay
    evidence source finding research study data question answer topic issue point factor aspect detail reason theme
    pattern picture story difference differ distinction tradeoff trade choice decision option approach caveat
    limitation implication conclusion takeaway context background several many main key important matter worth note
    mixed clear unclear nuanced complex complicated simple straightforward stand emerge depend vary remain apply
    practice overall short together taken brief closer deserve attention keep mind way thing case side part whole
    rest final finally begin start understand help come tell different similar open available said need priority`),
);
const ABOUT_THE_REPORT =
  /\b(?:(?:this|next|following) (?:section|report|table|overview|comparison|analysis)s?|(?:table|sections?|list) (?:below|above|that follows?))\b/i;
const ABOUT_A_GAP =
  /\b(?:(?:sources?|evidence|findings|documents?|material)\b.{0,30}\b(?:(?:do(?:es)?|did) not (?:say|state|cover|address|give|mention|specify|settle|report|provide|include)|(?:is|are) (?:silent|thin|limited|sparse|mixed|inconclusive))|none of the (?:\w+ )?sources|no (?:\w+ )?sources? (?:\w+ )?(?:says?|states?|gives?|covers?|address\w*|reports?|mentions?)|(?:is|remains) (?:unclear|an open question) (?:whether|how|why|if|what))\b/i;
const FRAMES = /\b(?:depends? (?:\w+ )?on|trade-?offs?|the picture|comes? down to)\b/i;

const asContext = (context: Reading): Evidence => ({ quote: read(''), context });

/** Later calculations may build on earlier ones. */
function resultsOf(
  calculations: Calculation[],
  cited: Figure[],
  { text, figures }: Reading,
): { computed: Figure[]; errors: string[] } {
  // A worked example may choose its own count: "a team of 10 would pay".
  const isExample = SUPPOSES.test(text) || SETS_A_CASE.test(text);
  const counts = figures.filter(({ kind, unit, scale }) => isExample && kind === 'amount' && !unit && scale === 1);
  const computed: Figure[] = [];
  const errors: string[] = [];
  for (const calculation of calculations) {
    const factors: string[] = calculation.expression.match(/(?<=[*×/÷] ?)\d+|\d+(?= ?[*×])/g) ?? [];
    const chosen = counts.filter(({ values }) => factors.includes(String(values[0])));
    const result = calculate(calculation, [...cited, ...computed], chosen);
    if (typeof result === 'string') errors.push(result);
    else computed.push(...result, ...chosen);
  }
  return { computed, errors };
}

/** Checks a cited sentence or table row. `needsJudge` is false only when it repeats a cited claim or quote. */
export function checkProse(sentence: string, basis: ProseEvidence): ProseCheck {
  const { cited, question, calculations } = basis;
  if (cited.some(({ claim, quote }) => sameWording(sentence, claim) || sameWording(sentence, quote))) {
    return { ok: true, needsJudge: false };
  }
  const statement = read(sentence);
  const asked = read(question);
  const evidence = cited.map(readEvidence);
  const quotes = evidence.map(({ quote }) => quote);
  const sources = [...quotes, ...evidence.map(({ context }) => context), ...cited.map(({ claim }) => read(claim))];
  const { computed, errors } = resultsOf(
    calculations,
    [...sources, asked].flatMap(({ figures }) => figures),
    statement,
  );
  const shared = coverage(statement, sources);
  // What the sentence and its own quotes plainly show outweighs what holds for the report.
  const overEnglish = quotes.every(({ text }) => (basis.translated ? isEnglish(text) : !isForeign(text)));
  const translated = basis.translated
    ? !(overEnglish && isEnglish(statement.text))
    : overEnglish && isForeign(statement.text) && shared < RESTATES;

  const wrongFigure = figureFault(statement, [...evidence, asContext(asked)], { computed, translated, mayCount: true });
  if (wrongFigure) return { ok: false, reason: [wrongFigure.reason, ...errors].join(' ') };
  const wrongName = nameFault(statement, quotes, [...sources, asked], { translated });
  if (wrongName) return { ok: false, reason: wrongName.reason };
  if (translated) return { ok: true, needsJudge: true };

  const reasons = REASONS.test(statement.text);
  if (
    reasons
      ? coverage(statement, [...sources, asked]) === 0 && assertsFact(sentence, question)
      : shared < RELATES && assertsFact(sentence, question)
  ) {
    return { ok: false, reason: 'It has next to nothing in common with the findings that it cites.' };
  }
  const supposes = SUPPOSES.test(statement.text) && !quotes.some(({ text }) => SUPPOSES.test(text));
  const restates = shared >= RESTATES && !supposes;
  const reversal = restates ? senseFault(read(sentence.replace(ELLIPSIS, '')), quotes) : undefined;
  if (reversal) return { ok: false, reason: reversal.reason };
  return { ok: true, needsJudge: !evidence.some((source) => checkReading(statement, source).support === 'verbatim') };
}

/** Whether a sentence needs a citation. Questions, transitions and remarks on the report or its gaps do not. */
export function assertsFact(sentence: string, question: string): boolean {
  const statement = read(sentence);
  const asked = read(question);
  if (figureFault(statement, [asContext(asked)], { mayCount: true }) ?? nameFault(statement, [], [asked])) return true;
  const { text, terms } = statement;
  if (/[?؟]["')]*$/.test(text)) return false;
  if (terms.size === 0) return statement.figures.length > 0 || /\b(?:yes|no|not|is|does)\W*$|^no\b/i.test(text);
  // The rules below know only English.
  if (isForeign(text) || REPORTS.test(text)) return true;
  if (ABOUT_A_GAP.test(text) || ABOUT_THE_REPORT.test(text)) return false;
  const own = [...terms].filter((term) => !asked.terms.has(term));
  const worldly = own.length - countShared(own, DISCOURSE);
  if (FRAMES.test(text)) return worldly > 3;
  if (text.endsWith(':'))
    return worldly > 3 || hasDirection(statement) || (worldly > 0 && worldly === statement.words.length);
  // A sentence made of the question's own words answers it.
  if (own.length < terms.size && /\b(?:is|are|remains?) the\b/.test(text)) return true;
  return worldly > 0 || own.length === 0 || countShared(terms, asked.terms) > own.length + 1;
}
