// What a run has shown its caller. Ids are given here, in the order of showing, and never change.
import type { Notice } from '../../domain/errors.ts';
import type { CitablePassage } from '../../domain/guided.ts';
import type { PageSpan, StoredPage } from '../../domain/pages.ts';
import { codeBlock } from '../../report/inline.ts';
import { contextOf } from '../../text/context.ts';
import { locationOf } from '../../text/location.ts';
import { type Sentence, splitSentences } from '../../text/sentences.ts';
import { wordsAt } from '../findings.ts';
import type { Passage } from '../passages.ts';

export const ID_LETTER = 'S';
const LONGEST_TITLE = 200;

export interface NumberedSentence extends PageSpan {
  id: number;
  /** Of its page's text, which copies at other addresses share. */
  pageHash: string;
  isCode: boolean;
}

/** The stored record of one call. */
export interface Handout {
  /** Equal for identical calls. */
  key: string;
  passages: PageSpan[];
  /** The sentences that it was the first to show. */
  numbered: NumberedSentence[];
  /** The fingerprints of its sentences' wording. */
  wordings: string[];
  /** Set for a search. One that lost something is made again when it is repeated. */
  search?: { isWhole: boolean; warnings: Notice[]; returnedEarlier: string[]; unmatched: string[] };
}

/** Lists that a run keeps between calls. */
export interface Lists {
  read<Item>(name: string): Promise<Item[]>;
  append(name: string, at: number, item: unknown): Promise<void>;
}

/** A page's own "[S12]" must not pass for one of our ids. */
const disarmed = (text: string): string => text.replace(/\[(S\d+)\]/g, '($1)');

/** Without stray marks, such as the pipes of a table that a page has broken over several lines. */
const sentencesOf = ({ page, ...span }: Passage): Sentence[] =>
  splitSentences(page.text, page.format, span).filter(({ start, end }) => /[^\s|]/.test(page.text.slice(start, end)));

function separator(text: string, before: Sentence | undefined, { start, kind }: Sentence): string {
  const gap = before ? text.slice(before.end, start) : '\n';
  const goesOn = kind === before?.kind && (kind === 'prose' || kind === 'item') && /^[ \t]*\n?[ \t]*$/.test(gap);
  if (goesOn) return ' ';
  return `${before ? '\n' : ''}${kind === 'item' ? '- ' : ''}`;
}

function present(passage: Passage, sourceId: number, idOf: (sentence: Sentence) => number): CitablePassage {
  const { page, end } = passage;
  const all = sentencesOf(passage);
  const { start } = all.find(({ kind }) => kind !== 'heading') ?? passage;
  const context = contextOf(page, { start, end });
  const isInContext = (heading: Sentence): boolean => heading.start < start && context.includes(wordsAt(page, heading));
  const sentences = all.filter((sentence) => sentence.kind !== 'heading' || !isInContext(sentence));
  const parts = sentences.map((sentence, at) => {
    const words = disarmed(wordsAt(page, sentence));
    const lead = separator(page.text, sentences[at - 1], sentence);
    if (sentence.kind === 'heading') return `${lead}## ${words}`;
    return `${lead}[${ID_LETTER}${idOf(sentence)}]${sentence.kind === 'code' ? `\n${codeBlock(words)}` : ` ${words}`}`;
  });
  return {
    ...{ sourceId, url: page.url, title: page.title.slice(0, LONGEST_TITLE), publishedAt: page.publishedAt },
    ...{ location: locationOf(page, { start, end }), context: disarmed(context), text: parts.join('') },
  };
}

/** The most that a passage adds to a reply, whatever ids it gets. */
export const sizeInReply = (passage: Passage): number =>
  JSON.stringify(present(passage, 9999, () => 99_999)).length + 1;

export class Handouts {
  readonly all: Handout[];
  readonly #lists: Lists;
  readonly #sentences: NumberedSentence[];
  readonly #ids: Map<string, number>;

  private constructor(lists: Lists, all: Handout[]) {
    this.#lists = lists;
    this.all = all;
    this.#sentences = all.flatMap(({ numbered }) => numbered);
    this.#ids = new Map(this.#sentences.map(({ pageHash, start, id }) => [`${pageHash}:${start}`, id]));
  }

  static async load(lists: Lists): Promise<Handouts> {
    return new Handouts(lists, await lists.read<Handout>('handout'));
  }

  /** `sentences[id - 1]` has that id. */
  get sentences(): readonly NumberedSentence[] {
    return this.#sentences;
  }

  /** One sentence of each source, in the order of the sources' ids. */
  get sources(): NumberedSentence[] {
    const first = new Map<string, NumberedSentence>();
    for (const sentence of this.#sentences) if (!first.has(sentence.pageHash)) first.set(sentence.pageHash, sentence);
    return [...first.values()];
  }

  idOf({ hash }: StoredPage, { start }: Pick<Sentence, 'start'>): number | undefined {
    return this.#ids.get(`${hash}:${start}`);
  }

  /** Gives ids to the sentences that have none. They hold once `store` has stored them. */
  number(passages: Passage[]): NumberedSentence[] {
    const before = this.#sentences.length;
    for (const passage of passages) {
      const { page } = passage;
      for (const { start, end, kind } of sentencesOf(passage)) {
        if (kind === 'heading' || this.idOf(page, { start })) continue;
        const id = this.#sentences.length + 1;
        this.#sentences.push({ id, pageId: page.id, pageHash: page.hash, start, end, isCode: kind === 'code' });
        this.#ids.set(`${page.hash}:${start}`, id);
      }
    }
    return this.#sentences.slice(before);
  }

  async store(handout: Handout): Promise<void> {
    await this.#lists.append('handout', this.all.length, handout);
    this.all.push(handout);
  }

  present(passages: Passage[]): CitablePassage[] {
    const hashes = this.sources.map(({ pageHash }) => pageHash);
    return passages.map((passage) => {
      const { page } = passage;
      return present(passage, hashes.indexOf(page.hash) + 1, (sentence) => this.idOf(page, sentence) as number);
    });
  }
}
