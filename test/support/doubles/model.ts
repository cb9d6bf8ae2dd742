// A model that sorts and rewords, and never reasons. It reads a request's JSON Schema and the prompt's `<question>`
// tag, `[12] sentence` lines, `[F3] quote` lines and `[Q1] sub-question` lines. It never finds a sub-question answered,
// and as a judge it refuses the twelfth cited statement of a batch. The same prompt always gets the same reply.
import { pick, seededRandom } from './random.ts';
import { countsOf, wordsOf } from './web.ts';

export interface Schema {
  type?: string;
  description?: string;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  items?: Schema;
  anyOf?: Schema[];
  maxItems?: number;
}

interface Line {
  id: number;
  text: string;
}

const DULL = new Set(
  wordsOf('what which does much many about known that this with from have were their there than been'),
);
const telling = (text: string): string[] => wordsOf(text).filter((word) => !DULL.has(word) && !/\d/.test(word));

const linesOf = (prompt: string, pattern: RegExp): Line[] =>
  [...prompt.matchAll(pattern)].map(([, id, text]) => ({ id: Number(id), text: text! }));

const inTag = (prompt: string, tag: string): string => prompt.match(`<${tag}>([^]*?)</${tag}>`)?.[1] ?? '';

const REFUSED = /^s12 \(/m;

/** Every other sentence is not word for word, and so needs the judge. */
const reworded = ({ id, text }: Line): string => (id % 2 === 0 ? `In short: ${text}` : text);

/** As many quotes as fit the words allowed, each with its marker: four to a paragraph, twelve to a section. */
function report(quotes: Line[], prompt: string): string {
  const wordLimit = Number(prompt.match(/(\d+) words or fewer/)?.[1] ?? Number.POSITIVE_INFINITY);
  const [first, ...rest] = quotes
    .slice(0, Math.max(1, wordLimit / 30))
    .map((line) => reworded(line).replace(/[.!?]?$/, ` [F${line.id}].`));
  const hasSections = prompt.includes('then sections');
  const body = rest.map((sentence, at) => {
    if (hasSections && at % 12 === 0) return `\n\n## More on this, part ${'ABCDEFGH'[at / 12]}\n\n${sentence}`;
    return `${at % 4 === 0 ? '\n\n' : ' '}${sentence}`;
  });
  if (!prompt.includes('## SUMMARY')) return [first, ...body].join('');
  const summary = `## SUMMARY\n\n${first ?? 'The sections give the answer.'}`;
  return `# Notes on the question${body.join('')}\n\n${summary}\n\n## NEXT\n\n- What comes next?\n- Who gains?\n- Who pays?`;
}

export function replyTo(prompt: string, schema?: Schema): string {
  const findings = linesOf(prompt.replace(/ ?‹[^›\n]*›/g, ''), /^\[F(\d+)\] (.+)$/gm);
  if (!schema) return report(findings, prompt);
  const planned = linesOf(prompt, /^\[Q(\d+)\] (.+)$/gm);

  const random = seededRandom(prompt.replace(/^Today is .*/m, ''));
  const subject = [...new Set(telling(inTag(prompt, 'question') || prompt.slice(0, 300)))];
  const wanted = new Set([...subject, ...telling(inTag(prompt, 'search'))]);
  const known = inTag(prompt, 'known');
  const sentences = linesOf(prompt, /^\[(\d+)\] (.+)$/gm)
    .map((line) => ({ ...line, score: new Set(telling(line.text).filter((word) => wanted.has(word))).size + random() }))
    .filter(({ score, text }) => score >= 1 && !known.includes(text))
    .sort((a, b) => b.score - a.score);
  const met = countsOf(
    telling(
      [...sentences, ...findings.toReversed()]
        .slice(0, 8)
        .map(({ text }) => text)
        .join(' '),
    ),
  );
  const leads = [...met.keys()].filter((word) => !wanted.has(word));

  const asked = new Set<string>();
  function query(): string {
    const draw = (words: string[], count: number) =>
      Array.from({ length: words.length && count }, () => pick(words, random));
    const words = [...new Set([...draw(subject, leads.length > 0 ? 2 : 3), ...draw(leads, 3)])];
    // With nothing read yet, a word of its own keeps each query apart from the others.
    const angle = ['overview', 'figures', 'criticism', 'history', 'comparison', 'outlook'][asked.size % 6];
    const text = [...words, ...(leads.length > 0 ? [] : [angle])].join(' ');
    asked.add(text);
    return text;
  }

  /** `share` is the lines that this part of the reply is about. */
  function fill(of: Schema, name: string, share: Line[], position = 0): unknown {
    if (of.anyOf) return fill(of.anyOf[0]!, name, share, position);
    if (name === 's12' && REFUSED.test(prompt)) return 'not-stated';
    if (name === 'status') return findings.length > 0 ? 'partial' : 'open';
    if (name === 'questionId') return (position % (planned.length || 3)) + 1;
    if (of.enum) return of.enum[0];
    if (of.properties) {
      return Object.fromEntries(
        Object.entries(of.properties).map(([key, inner]) => [key, fill(inner, key, share, position)]),
      );
    }
    if (of.items) return list(of, of.items, name, share);
    if (of.type === 'boolean') return false;
    if (of.type === 'number' || of.type === 'integer') return share[0]?.id ?? 1;
    if (name === 'claim' || name === 'value') return share[0] ? reworded(share[0]) : '';
    if (name === 'query') return query();
    if (name === 'language') return 'en';
    if (/questions$/i.test(name)) return `What about ${query()}?`;
    if (name === 'title') return `Notes on ${subject.slice(0, 5).join(' ')}`;
    if (name === 'heading') return `More on ${subject[position] ?? query()}`;
    return '';
  }

  function list(of: Schema, item: Schema, name: string, share: Line[]): unknown[] {
    const stated = of.description?.match(/(?:at most|exactly|up to) (\d+)/)?.[1] ?? of.maxItems;
    const fields = Object.keys(item.properties ?? {});
    if (/ids$/i.test(name))
      return share.slice(0, Number(stated ?? share.length)).map((line) => fill(item, name, [line]));
    if (['newQuestions', 'deliverables', 'conflicting'].includes(name)) return [];
    const most = name === 'rulings' ? planned.length : name === 'subQuestions' ? 3 : Number(stated ?? 3);
    if (fields.includes('claim') || fields.includes('firstId'))
      return sentences.slice(0, most).map((line) => fill(item, name, [line]));
    const isGroup = fields.includes('heading');
    const count = isGroup ? Math.max(1, Math.min(most, Math.floor(share.length / 3))) : most;
    return Array.from({ length: count }, (_, at) =>
      fill(
        item,
        name,
        share.filter((_line, index) => index % count === at),
        at,
      ),
    );
  }

  return JSON.stringify(fill(schema, '', findings));
}

/** Texts that share words get vectors that point the same way. */
export function vectorOf(text: string, dimensions: number): number[] {
  const vector = new Array<number>(dimensions).fill(0);
  for (const word of new Set([...wordsOf(text), ''])) {
    const random = seededRandom(word);
    for (let at = 0; at < dimensions; at++) vector[at]! += random() - 0.5;
  }
  const length = Math.hypot(...vector);
  return vector.map((value) => Number((value / length).toFixed(5)));
}

export const tokensIn = (text: string): number => Math.ceil(text.length / 4);
