// Turns a line of Markdown into its words, and the citations that stand among them.
import type { Nodes } from 'mdast';

/** A citation at an offset into the words. It has an address, or the key of a footnote, definition or listed source. */
export interface Mark {
  at: number;
  url?: string;
  key?: string;
}

export interface Line {
  text: string;
  marks: Mark[];
}

/** The key of a marker whose link was lost in copying. */
const LOST_KEY = 'a copied marker';

// Non-characters hold each citation's place while the text is tidied: OPEN, its number, SPLIT, its label, CLOSE.
const [OPEN, SPLIT, CLOSE] = ['\uFDD2', '\uFDD3', '\uFDD4'];
const HELD = `${OPEN}\\d+${SPLIT}[^${CLOSE}]*${CLOSE}`;
const LABEL = new RegExp(`${SPLIT}[^${CLOSE}]*`, 'g');
const NUMBERS = String.raw`\d{1,3}(?: ?[,;–-] ?(?:(?:cite|web|source|ref)s?:? ?)?\d{1,3}){0,20}`;
const NAMED = '(?:cite|citation|web|page|source|src|ref|reference|doc|quelle)s?[:_.]? ?#?';
const LOCATOR = String.raw`(?:[,:] ?(?:pp?\.?|pages?|ch\.|sec\.|§|S\.) ?\d[\d–, -]{0,12})?`;
/** `[^a]`; `[1, 3]`, `[cite: 1]`, `[1, p. 4]` or `【1†L4】`; `(Source 1)`; a raised number, or `^1` as a document's reader writes it. */
const NUMBERED = new RegExp(
  String.raw`\[\^([\w-]{1,40})\]|[[【](${NAMED})?(${NUMBERS})${LOCATOR}(?:†[^\]】]{0,80})?[\]】]|\(sources? (${NUMBERS})\)` +
    String.raw`|(?<=[.,;)”"]|\p{L}{3})([⁰¹²³⁴-⁹]{1,3}|\^\d{1,3}(?:[,–-]\d{1,3}){0,9})`,
  'giu',
);
/** ChatGPT's markers, when its text is copied without their links. They name no source. */
const LOST_MARKER =
  /\ue200[^\ue201]{0,300}\ue201|(?:file)?cite(?:turn\d+[a-z]+\d+)+|:{1,2}contentReference\[oaicite:\d+\](?:\{index=\d+\})?/g;
const YEAR = String.raw`(?:1[5-9]|20)\d\d[a-z]?|n\.d\.`;
/** `(Lee & Wu, 2020, p. 4; Okafor et al. 2021)` */
const AUTHORS_AND_YEARS = new RegExp(
  String.raw`[([]([^()[\]\uFDD2]{0,200}?\b(?:${YEAR})[^()[\]\uFDD2]{0,20})[)\]]`,
  'g',
);
const ONE_WORK = new RegExp(
  String.raw`^(?:(?:see|also|cf\.|e\.g\.),? )*(.*?),? ?\b((?:${YEAR})(?:, (?:${YEAR}))*)(?![\d%])`,
  'i',
);
/** The names before `(2020)` in "Lee and Wu (2020) found". */
const AUTHORS_BEFORE = /\p{Lu}[\p{L}'’-]+(?:(?:,| and| &)? \p{Lu}[\p{L}'’-]+){0,4}(?: et al\.?)?(?:['’]s)? $/u;

/** A label that only points at a source, and is no part of the sentence. */
const POINTER =
  /^\W*(?:[\d\W]*|(?:sources?|src|ref|link|here|cite|citation|archive|pdf)\W*\d*\W*|oai_citation.*|.{1,40}\+\d{1,2}|https?:\S+|www\.\S+|[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|gov|edu|io|txt|md|pdf|html)\b\S*)$/i;
const IN_BRACKETS = new RegExp(`[([](?:[^()[\\]${OPEN}]{0,20}${HELD})+[^()[\\]${OPEN}]{0,20}[)\\]]`, 'g');
const AFTER_SENTENCE = new RegExp(
  `(?<=^|[.!?。]["”')]?) ?(?:[—–-] |(?:[Ss]ources?|[Ss]ee(?: also)?|[Vv]ia):? )?(?:${HELD}[ ,;]*){1,30}(?:\\.?$|(?<=\\S{2} )(?=\\p{Lu}\\p{Ll}* ))`,
  'gu',
);

/** "1, 3–5" is 1, 3, 4 and 5. */
function numbersIn(list: string): string[] {
  return list.split(/[,;]/).flatMap((part) => {
    const [first = 0, last = first] = (part.match(/\d+/g) ?? []).map(Number);
    return Array.from({ length: Math.min(30, Math.max(1, last - first + 1)) }, (_, step) => String(first + step));
  });
}

/** Perplexity ends its export with the sources that it did not cite, in a hidden span. */
function seen(children: Nodes[]): Nodes[] {
  let hidden = false;
  return children.filter((child) => {
    if (child.type === 'html' && /^<span[^>]*display: ?none|^<\/span/.test(child.value))
      hidden = child.value[1] !== '/';
    return !hidden;
  });
}

/** What the report's list of sources holds. */
export interface Listed {
  /** Whether this number is a citation: otherwise `[2]` is only text. */
  has(key: string): boolean;
  /** The key of the work by these authors in this year, if the words are a citation. */
  keyOf(authors: string, year: string): string | undefined;
}

export function flatten(node: Nodes, listed: Listed): Line {
  const targets: Omit<Mark, 'at'>[] = [];
  const hold = (target: Omit<Mark, 'at'>, label = ''): string =>
    `${OPEN}${targets.push(target) - 1}${SPLIT}${POINTER.test(label) ? '' : label}${CLOSE}`;
  const holdKeys = (keys: string[]): string => keys.map((key) => hold({ key })).join('');
  const holdNumbers = (text: string): string =>
    text
      .replaceAll('[cite_start]', '')
      .replace(LOST_MARKER, () => hold({ key: LOST_KEY }))
      .replace(NUMBERED, (written, footnote?: string, named?: string, list?: string, spelled?: string, raised = '') => {
        if (footnote) return hold({ key: `^${footnote.toLowerCase()}` });
        const keys = numbersIn(list ?? spelled ?? raised.normalize('NFKC'));
        return named || keys.every(listed.has) ? holdKeys(keys) : written;
      });
  const holdAuthors = (text: string): string =>
    text.replace(AUTHORS_AND_YEARS, (written, inside: string, at: number) => {
      const before = AUTHORS_BEFORE.exec(text.slice(Math.max(0, at - 80), at))?.[0] ?? '';
      const keys = inside.split(';').flatMap((work) => {
        const [, authors, years = ''] = ONE_WORK.exec(work.trim()) ?? [];
        return years.split(', ').flatMap((year) => listed.keyOf(authors || before, year) ?? []);
      });
      return keys.length > 0 ? holdKeys(keys) : written;
    });
  const words = (part: Nodes): string =>
    'children' in part
      ? part.children.map(words).join('')
      : 'value' in part
        ? part.value.replace(/[\uFDD2-\uFDD4]/g, '')
        : '';

  function write(part: Nodes, previous?: Nodes): string {
    switch (part.type) {
      case 'text':
        return holdNumbers(
          previous?.type === 'html' && /^<sup/i.test(previous.value)
            ? words(part).replace(/^[\d, ]+$/, '[$&]')
            : words(part),
        );
      case 'inlineCode':
        return words(part);
      case 'break':
        return '\n';
      case 'html':
        return /^<br/i.test(part.value)
          ? ' '
          : (/^<a\s[^>]*href=["']([^"']+)/i
              .exec(part.value)
              ?.slice(1)
              .map((url) => hold({ url }))
              .join('') ?? '');
      case 'footnoteReference':
        return hold({ key: `^${part.identifier}` });
      case 'link':
        return /^(?:mailto:|tel:|$)|^#/.test(part.url)
          ? holdNumbers(words(part).replace(/^\d+$/, '[$&]'))
          : hold({ url: part.url }, words(part));
      case 'linkReference': {
        // Markdown reads `[1][2]` as one link, labelled 1.
        const isPair = part.referenceType === 'full' && /^\d+$/.test(words(part)) && listed.has(words(part));
        return (isPair ? hold({ key: words(part) }) : '') + hold({ key: part.identifier }, words(part));
      }
      default:
        return 'children' in part
          ? seen(part.children)
              .map((child, at, all) => write(child, all[at - 1]))
              .join('')
          : '';
    }
  }

  const onlyMarks = (stretch: string): string =>
    (stretch.match(new RegExp(HELD, 'g')) ?? []).join('').replace(LABEL, SPLIT);
  const tidied = holdAuthors(write(node).replace(/\s+/g, ' '))
    .replace(IN_BRACKETS, onlyMarks)
    .replace(AFTER_SENTENCE, (stretch) => `${onlyMarks(stretch)} `)
    .replace(
      new RegExp(`(?<=${SPLIT}${CLOSE})[,; ]+(?=${OPEN}\\d+${SPLIT}${CLOSE})| (?=${OPEN}\\d+${SPLIT}${CLOSE})`, 'g'),
      '',
    )
    .trim();
  const line: Line = { text: '', marks: [] };
  for (const [index, piece] of tidied.split(new RegExp(`${OPEN}(\\d+)${SPLIT}([^${CLOSE}]*)${CLOSE}`)).entries()) {
    if (index % 3 === 1) line.marks.push({ ...targets[Number(piece)], at: line.text.length });
    else line.text += piece;
    // A link belongs to the sentence in which its label ends.
    if (index % 3 === 2) (line.marks.at(-1) as Mark).at = line.text.length;
  }
  return line;
}
