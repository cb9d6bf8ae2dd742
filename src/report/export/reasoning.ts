// In our own reports, a sentence without a footnote is the writer's reasoning. HTML sets it apart from cited fact.
import type { Paragraph, PhrasingContent, RootContent } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import { SKIP, visit } from 'unist-util-visit';
import { sentenceEnds } from '../../text/sentences.ts';
import type { Document } from './document.ts';

/** Only our reports have a byline that opens with the date. */
const isOurs = ({ byline, notes }: Document): boolean => notes.length > 0 && /^\d{4}-\d\d-\d\d · /.test(textOf(byline));

const isCitation = ({ type }: PhrasingContent): boolean => type === 'footnoteReference';

/** A footnote ends its sentence. Between footnotes, sentences are cut apart in plain text only. */
function sentencesOf({ children }: Paragraph): PhrasingContent[][] {
  const sentences: PhrasingContent[][] = [[]];
  for (const [at, node] of children.entries()) {
    const next = children[at + 1];
    const ends = node.type === 'text' ? sentenceEnds(next && !isCitation(next) ? `${node.value}X` : node.value) : [0];
    for (const [index, end] of ends.entries()) {
      if (index > 0) sentences.push([]);
      sentences.at(-1)?.push(node.type === 'text' ? { ...node, value: node.value.slice(ends[index - 1], end) } : node);
    }
    if (isCitation(node) && next && !isCitation(next)) sentences.push([]);
  }
  return sentences;
}

const asReasoning = (children: PhrasingContent[]): PhrasingContent => ({
  type: 'emphasis',
  children,
  data: { hName: 'span', hProperties: { className: ['reasoning'] } },
});

export function withReasoningMarked(document: Document): RootContent[] {
  if (!isOurs(document)) return document.body;
  const body = structuredClone(document.body);
  const end = body.findIndex(({ data }) => data?.closes);
  visit({ type: 'root', children: end < 0 ? body : body.slice(0, end) } as const, (node, index = 0, parent) => {
    if (node.type === 'blockquote') return SKIP;
    if (node.type !== 'paragraph') return;
    const isLabel = node.children.length === 1 && node.children[0]?.type === 'emphasis';
    const isCaption = [parent?.children[index - 1], parent?.children[index + 1]].some(isQuotedTable);
    if (isLabel || isCaption) return SKIP;
    node.children = sentencesOf(node).flatMap((sentence) =>
      sentence.some(isCitation) ? sentence : asReasoning(sentence),
    );
    return SKIP;
  });
  return body;
}

/** A source's own rows are cited in their first cell, and the lines around them are its caption and notes. */
const isQuotedTable = (node: { type: string } | undefined): boolean =>
  node?.type === 'table' &&
  (node as Extract<RootContent, { type: 'table' }>).children
    .slice(1)
    .every((row) => row.children[0]?.children.some(isCitation));
