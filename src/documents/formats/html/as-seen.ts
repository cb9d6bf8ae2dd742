// Makes a page's tree hold what its reader sees: icons become their text, and what is hidden or struck out goes.
import { type Document, type Element, type ParentNode, Text } from 'domhandler';
import { oneLine, wordSet } from '../../../text/text.ts';
import { elementsIn, isElement, prune, textOf } from './tree.ts';
import { tickBox } from './write.ts';

const NOT_TEXT = wordSet(
  'title meta link script style noscript template svg canvas iframe object embed video audio img picture map ' +
    'button select datalist input textarea dialog annotation rt rp del s strike',
);
const HIDING_STYLE = /display:\s*none|visibility:\s*hidden|mso-hide:\s*all/i;
const STRIKING_STYLE = /text-decoration(-line)?:[^;]{0,60}line-through/i;
const FOR_SCREEN_READERS = /(^|\s)(sr-only|visually-?hidden|screen-?reader-?text)(\s|$)/i;
const HIDING_CLASS =
  /(^|\s)(headerlink|mw-editsection|linenos?|katex-html|(text-decoration-)?line-through|strike(through)?)(\s|$)/i;
const ICON_CLASSES: [RegExp, string][] = [
  [/\b(fa|bi|icon|glyphicon|lucide)-(check|tick|ok|yes)/, '✓'],
  [/\b(fa|bi|icon|glyphicon|lucide)-(times|xmark|x|cross|close|remove|no)\b/, '✗'],
];
const LONGEST_ICON_TEXT = 60;

/** The classes that the page's own style sheets strike out, or hide with no other rule to show them again. */
function unseenClasses(root: Document): Set<string> {
  const css = elementsIn(root)
    .filter(({ name, attribs }) => name === 'style' && !attribs.media?.includes('print'))
    .filter(({ parent }) => (parent as Element).name !== 'noscript')
    .map(textOf)
    .join('');
  const [struck, hidden, others] = [new Set<string>(), new Set<string>(), new Set<string>()];
  let depth = 0;
  for (const rule of css.split('}')) {
    const [body = '', selectors = '', ...outer] = rule.split('{').reverse();
    depth = Math.max(0, depth + (rule.includes('{') ? outer.length : -1));
    for (const selector of selectors.replace(/^.*(\*\/|;|<!--)/s, '').split(',')) {
      const alone = depth === 0 ? /^\w*\.([\w-]+)$/.exec(selector.trim())?.[1] : undefined;
      if (alone && STRIKING_STYLE.test(body)) struck.add(alone);
      else if (alone && HIDING_STYLE.test(body)) hidden.add(alone);
      else for (const [name] of selector.matchAll(/(?<=\.)[\w-]+/g)) others.add(name);
    }
  }
  // A script can show what a rule hides, as it does with tabs.
  const isScripted = elementsIn(root).some(({ name }) => name === 'script');
  return new Set([...struck, ...[...hidden].filter((name) => !isScripted && !others.has(name))]);
}

function isUnseen({ name, attribs }: Element, classes: Set<string>): boolean {
  // Some sites hide the whole page until their scripts have run.
  if (name === 'html' || name === 'body') return false;
  const { style = '', class: names = '' } = attribs;
  return (
    (attribs.hidden !== undefined && attribs.hidden !== 'until-found' && !attribs.id?.startsWith('S:')) ||
    HIDING_STYLE.test(style) ||
    STRIKING_STYLE.test(style) ||
    HIDING_CLASS.test(names) ||
    (classes.size > 0 && names.split(/\s+/).some((it) => classes.has(it)))
  );
}

const isNotText = ({ name, attribs }: Element): boolean =>
  NOT_TEXT.has(name) || FOR_SCREEN_READERS.test(attribs.class ?? '');

const showsText = (parent: ParentNode): boolean =>
  parent.children.some((child) =>
    isElement(child) ? !isNotText(child) && showsText(child) : child.type === 'text' && /\S/.test(child.data),
  );

/** What an element with no text of its own says. A picture beside text mostly repeats that text. */
function iconText(element: Element, isAlone: boolean): string | undefined {
  const { name, attribs, children } = element;
  if (FOR_SCREEN_READERS.test(attribs.class ?? '')) return isAlone ? textOf(element) : undefined;
  if (name === 'img') return isAlone || /^\p{So}/u.test(attribs.alt ?? '') ? attribs.alt : undefined;
  if (name !== 'svg' && !(/^(i|span)$/.test(name) && children.length === 0)) return undefined;
  const title = children.find((child) => isElement(child) && child.name === 'title');
  const sign = ICON_CLASSES.find(([pattern]) => pattern.test(attribs.class ?? ''))?.[1];
  return attribs['aria-label'] ?? attribs.title ?? (title && textOf(title)) ?? sign;
}

/** Icons say something in a table's cell, or beside the text of a list's item. Elsewhere they are decoration. */
function spellIcons(parent: ParentNode, place?: { isAlone: boolean }): void {
  const holdsText = parent.children.some((child) => isElement(child) && child.name === 'input') && showsText(parent);
  parent.children = parent.children.map((child) => {
    if (!isElement(child)) return child;
    const { name, attribs } = child;
    if (name === 'input' && /^(checkbox|radio)$/i.test(attribs.type ?? '') && (place || holdsText) && !attribs.class) {
      return new Text(` ${tickBox(attribs.checked !== undefined)} `);
    }
    const text = oneLine((place && iconText(child, place.isAlone)) ?? '');
    if (text && text.length <= LONGEST_ICON_TEXT)
      return new Text(/\p{L}/u.test(text) && !place?.isAlone ? ` (${text}) ` : ` ${text} `);
    if (/^t[dh]$/.test(name)) spellIcons(child, { isAlone: !showsText(child) });
    else if (/^(li|dd)$/.test(name)) spellIcons(child, showsText(child) ? { isAlone: false } : undefined);
    else if (!isNotText(child)) spellIcons(child, name === 'a' ? undefined : place);
    return child;
  });
}

export function keepWhatIsSeen(root: Document): void {
  const classes = unseenClasses(root);
  // An empty cell stays in place of a struck one, or the cells after it would move under other headings.
  for (const cell of elementsIn(root).filter(({ name }) => /^t[dh]$/.test(name))) {
    if (!isUnseen(cell, classes) || /display:\s*none/i.test(cell.attribs.style ?? '') || 'hidden' in cell.attribs)
      continue;
    cell.children = [];
    cell.attribs = { ...cell.attribs, style: '', class: '' };
  }
  prune(root, (element) => isUnseen(element, classes));
  spellIcons(root);
  prune(root, isNotText);
}
