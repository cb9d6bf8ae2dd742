// Moves each footnote to its marker, as the `<foot-note>` that the other parsers write.
import { type Document, Element, type ParentNode } from 'domhandler';
import { oneLine } from '../../../text/text.ts';
import { elementsIn, isBlock, isElement, isHeading, prune, textOf } from './tree.ts';

const MARKER = /^[[(]?(\d{1,3}|[a-z]|[ivx]{1,5}|[*†‡§]{1,3})[\])]?$/;
const LONGEST_NOTE = 3000;
/** An encyclopedia's hundreds of references qualify nothing, and would come between all its paragraphs. */
const REFERENCE = /^(cite_note|bib|ref-|CR\d|[BR]\d)/;

function isRaised(link: Element): boolean {
  const { role = '', class: names = '', 'epub:type': type = '', href = '' } = link.attribs;
  const near = [link.parent, ...link.children];
  return (
    /noteref|footnote|#_(ft|ed)n\d/i.test(`${role} ${names} ${type} ${href}`) ||
    near.some((node) => node && isElement(node) && node.name === 'sup')
  );
}

function blockAround(element: Element): Element | undefined {
  let node: ParentNode | null = element;
  while (node && isElement(node) && !isBlock(node)) node = node.parent;
  return node && isElement(node) && /^(p|li|div|aside|dd)$/.test(node.name) ? node : undefined;
}

export function moveFootnotes(root: Document, { references }: { references: boolean }): void {
  const elements = elementsIn(root);
  const markers = elements.filter((it) => it.name === 'a' && it.attribs.href?.startsWith('#') && isRaised(it));
  if (markers.length === 0) return;
  const order = new Map(elements.map((element, index) => [element, index]));
  const targets = new Map(elements.map((element) => [element.attribs.id ?? element.attribs.name, element]));
  const notes = new Map<Element, Element['children'] | undefined>();

  function bodyOf(block: Element): Element['children'] | undefined {
    if (textOf(block).length > LONGEST_NOTE || elementsIn(block).some(isHeading)) return undefined;
    // The link back to the marker.
    prune(block, (it) => it.name === 'a' && it.attribs.href?.[0] === '#' && !/\p{L}{4}/u.test(textOf(it)));
    const body = block.children;
    block.children = [];
    return body;
  }

  for (const marker of markers) {
    const id = marker.attribs.href?.slice(1) ?? '';
    const label = MARKER.exec(oneLine(textOf(marker)))?.[1];
    const target = targets.get(id);
    const block = target && blockAround(target);
    if (!label || !block || (REFERENCE.test(id) && !references)) continue;
    // A note comes after its marker. A link to an earlier place is a note's way back.
    if ((order.get(block) ?? 0) < (order.get(marker) ?? 0)) continue;
    const isRepeat = notes.has(block);
    if (!isRepeat) notes.set(block, bodyOf(block));
    const body = notes.get(block);
    if (!body) continue;
    // Its text waits outside the tree, so that it does not weigh in the search for the main content.
    const kept = new Element('div', {}, isRepeat ? [] : body);
    Object.assign(marker, { name: 'foot-note', attribs: { label }, children: [] });
    movedNotes.set(marker, kept);
  }
}

const movedNotes = new WeakMap<Element, Element>();

/** The element that holds the text of a `<foot-note>`. */
export const noteText = (marker: Element): Element => movedNotes.get(marker) ?? marker;
