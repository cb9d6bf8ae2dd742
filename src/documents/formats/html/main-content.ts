// Finds a page's main content in a few linear passes. Sizes are in UTF-8 bytes, so that a short line of Chinese
// weighs about as much as its translation.
import type { Element, ParentNode } from 'domhandler';
import { elementsIn, isBlock, isDataTable, isElement, isHeading, labelsOf, prune } from './tree.ts';

interface Size {
  text: number;
  /** The part of the text that is inside links. */
  links: number;
  /** The part that is in blocks long enough to be sentences, and not mostly links. */
  prose: number;
  /** The part that is in blocks that are mostly links. */
  menus: number;
  holdsTitle: boolean;
  holdsLinkedHeading: boolean;
}
type Sizes = (node: ParentNode) => Size;

const words = (list: string): RegExp => new RegExp(` (${list.replaceAll(' ', '|').replaceAll('_', ' ?')}) `);

const FURNITURE_TAGS = /^(nav|aside|footer|form|figcaption|label)$/;
const FURNITURE = words(
  '\\w*nav navi navbar nav_header \\w*navigation \\w*menu menubar breadcrumb\\w* toc pagination pager skip toolbar ' +
    'side_bar\\w* complementary \\w*footer\\w* contentinfo masthead banner site_header topbar copyright disclaimer ' +
    'share sharing sharedaddy social\\w* follow related\\w* recommend\\w* popular trending most_read read_more read_next ' +
    'newsletter\\w* subscri\\w+ signup login donat\\w+ cta promo\\w* sponsor\\w* ads? advert\\w* outbrain taboola ' +
    'cookie\\w* consent gdpr modal popup dialog tags tag_list tagcloud byline author bio meta postmeta\\w* ' +
    'caption credits? rating feedback print noprint search',
);
/** Blogs call the boxes in their sidebars this. Page builders add a prefix, and mean every paragraph. */
const WIDGET = /(^|\s)widget(\s|$)/;
const COMMENTS = words('comments? comment_list disqus respond replies kommentare? comentarios commentaires');
const ARTICLE = words('article_body entry_content post_content post_body article_content article_text story_body');
const SENTENCE_BYTES = 60;
const ARTICLE_BYTES = 200;
const TEASER_BYTES = 600;

function spacesIn(text: string): number {
  let count = 0;
  for (let i = 0; i < text.length; i++) if (text.charCodeAt(i) <= 32) count++;
  return count;
}

function measure(root: ParentNode, title: Element | undefined): Sizes {
  const sizes = new Map<ParentNode, Size>();
  const empty = (): Size => ({ text: 0, links: 0, prose: 0, menus: 0, holdsTitle: false, holdsLinkedHeading: false });

  /** `line` gathers the inline text of the nearest block. */
  function visit(node: ParentNode, outer: { text: number; links: number }, inLink: boolean, inData: boolean): Size {
    const element = isElement(node) ? node : undefined;
    const size = empty();
    size.holdsTitle = node === title;
    const line = !element || isBlock(element) ? { text: 0, links: 0 } : outer;
    const linked = inLink || (element?.name === 'a' && element.attribs.href !== undefined);
    const data = inData || element?.name === 'pre' || (element !== undefined && isDataTable(element));
    for (const child of node.children) {
      if (child.type === 'text') {
        const bytes = Buffer.byteLength(child.data) - spacesIn(child.data);
        const linkBytes = linked && !data ? bytes : 0;
        line.text += bytes;
        line.links += linkBytes;
        size.text += bytes;
        size.links += linkBytes;
      } else if (isElement(child)) {
        const inner = visit(child, line, linked, data);
        size.text += inner.text;
        size.links += inner.links;
        size.prose += inner.prose;
        size.menus += inner.menus;
        size.holdsTitle ||= inner.holdsTitle;
        size.holdsLinkedHeading ||= inner.holdsLinkedHeading;
      }
    }
    if (line !== outer) {
      const unlinked = line.text - line.links;
      if (data || (unlinked >= SENTENCE_BYTES && unlinked > line.links / 2)) size.prose += line.text;
      else if (line.links > unlinked) size.menus += line.text;
    }
    if (element && isHeading(element) && node !== title && size.links > size.text / 2) {
      size.holdsLinkedHeading = !elementsIn(element).some((link) => link.attribs.href?.includes('#'));
    }
    sizes.set(node, size);
    return size;
  }

  visit(root, { text: 0, links: 0 }, false, false);
  return (node) => sizes.get(node) ?? empty();
}

/** Layout classes also land on wrappers of the whole article, so whatever holds most of the prose is spared. */
function isFurniture(element: Element, sizes: Sizes, page: Size): boolean {
  const size = sizes(element);
  if (size.text === 0 || size.holdsTitle || /^(html|body|main|code|pre)$/.test(element.name)) return false;
  if (isInSentence(element, sizes)) return false;
  if (size.holdsLinkedHeading && size.text < TEASER_BYTES && size.prose < page.prose / 2) return true;
  const { class: classes = '' } = element.attribs;
  const labels = labelsOf(isSection(element) ? { attribs: { class: classes } } : element);
  if (COMMENTS.test(labels)) return size.prose < page.prose * 0.97;
  const labelled = FURNITURE_TAGS.test(element.name) || FURNITURE.test(labels) || WIDGET.test(classes);
  return labelled && size.prose <= page.prose * 0.4;
}

/** In manuals, a section's id repeats its heading, and "Cookies" or "Comments" is then a subject. */
const isSection = ({ name, attribs }: Element): boolean =>
  /^(dt|h\d)$/.test(name) || /^((ref)?sect(ion|\d)|chapter|refentry|table|example)$/.test(attribs.class ?? name);

function isInSentence(element: Element, sizes: Sizes): boolean {
  const { parent } = element;
  if (isBlock(element) || !parent || !isElement(parent)) return false;
  return parent.name === 'pre' || parent.name === 'code' || (parent.name === 'p' && sizes(parent).prose > 0);
}

/** The element with the most prose for the least navigation. Of equals, the outermost. */
function bestContainer(root: ParentNode, sizes: Sizes, before: Sizes): ParentNode {
  const score = (node: ParentNode): number => {
    const { text, prose, menus } = sizes(node);
    const pruned = before(node).text - text;
    return prose + 0.2 * (text - prose - menus) - menus - Math.min(pruned, prose * 0.15);
  };
  let best = root;
  for (const element of elementsIn(root)) {
    if (isBlock(element) && sizes(element).prose > 0 && score(element) > score(best)) best = element;
  }

  const isMarked = (element: Element): boolean =>
    sizes(element).prose > sizes(best).prose * 0.6 &&
    (/^(article|main)$/.test(element.name) || ARTICLE.test(labelsOf(element)));
  return elementsIn(best).find(isMarked) ?? best;
}

/** The prose between the headline and the body, which layouts often keep apart from both. */
function leadOf(root: ParentNode, title: Element, body: ParentNode, sizes: Sizes): Element[] {
  const elements = elementsIn(root);
  const between = elements.slice(elements.indexOf(title) + 1, Math.max(0, elements.indexOf(body as Element)));
  const ancestors = new Set<ParentNode | null>();
  for (let node: ParentNode | null = body; node; node = node.parent) ancestors.add(node);
  const lead = new Set(between.filter((element) => !ancestors.has(element) && sizes(element).prose > 0));
  return [...lead].filter((element) => !lead.has(element.parent as Element));
}

const isLinkList = (element: Element, { text, links, prose, holdsTitle }: Size): boolean =>
  /^(div|section|header|ul|ol|dl|p|table)$/.test(element.name) &&
  !/^(dd|li|td)$/.test((element.parent as Element).name) &&
  !holdsTitle &&
  prose === 0 &&
  links > text * 0.6;

/** The nodes that make up the main content, in order. It prunes the tree. */
export function mainContent(root: ParentNode, title: Element | undefined): ParentNode[] {
  const before = measure(root, title);
  prune(root, (element) => isFurniture(element, before, before(root)));
  const sizes = measure(root, title);
  // A page with hardly a sentence, such as a table of contents or a price list, is read whole.
  if (sizes(root).prose < ARTICLE_BYTES) return [root];

  const body = bestContainer(root, sizes, before);
  const parts = title && !sizes(body).holdsTitle ? [title, ...leadOf(root, title, body, sizes), body] : [body];
  for (const part of parts) prune(part, (element) => isLinkList(element, sizes(element)));
  return parts;
}
