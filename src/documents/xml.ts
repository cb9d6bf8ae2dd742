// XML as a plain tree. Names lose their prefixes, since each program that writes an office file picks its own.
import { Parser } from 'htmlparser2';
import { MAX_DEPTH } from './limits.ts';

export interface Xml {
  name: string;
  /** `r:id` is here as `:id`, and as `id` too unless the element has one of its own. */
  attributes: Record<string, string | undefined>;
  children: (Xml | string)[];
}

/** Gets each element as it closes. One for which it returns true is not kept, so a huge file needs no huge tree. */
export type Take = (element: Xml, ancestors: Xml[]) => boolean;

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

export function parseXml(pieces: Iterable<string>, take?: Take): Xml {
  const open: Xml[] = [{ name: '', attributes: {}, children: [] }];
  const parser = new Parser(
    {
      onopentag(name, attributes): void {
        if (open.length > MAX_DEPTH) throw new Error(`its elements are nested more than ${MAX_DEPTH} deep`);
        for (const [key, value] of Object.entries(attributes)) {
          if (!key.includes(':')) continue;
          attributes[`:${localName(key)}`] = value;
          attributes[localName(key)] ??= value;
        }
        open.push({ name: localName(name), attributes, children: [] });
      },
      ontext: (data) => open.at(-1)?.children.push(data),
      onclosetag(): void {
        const element = open.pop() as Xml;
        if (!take?.(element, open)) open.at(-1)?.children.push(element);
      },
    },
    { xmlMode: true },
  );
  for (const piece of pieces) parser.write(piece);
  const [root] = childrenOf(open[0]);
  if (!root) throw new Error('its XML is cut short');
  return root;
}

export const childrenOf = (parent: Xml | undefined, name?: string): Xml[] =>
  parent?.children.filter((node): node is Xml => typeof node !== 'string' && (!name || node.name === name)) ?? [];

/** The first element down this path of names. */
export function childAt(parent: Xml | undefined, ...path: string[]): Xml | undefined {
  let found = parent;
  for (const name of path) found = found?.children.find((node): node is Xml => (node as Xml).name === name);
  return found;
}

/** The outermost elements of this name, in order. */
export const findAll = (parent: Xml | undefined, name: string): Xml[] =>
  childrenOf(parent).flatMap((child) => (child.name === name ? child : findAll(child, name)));

export const textOf = (node: Xml | string | undefined): string =>
  typeof node === 'string' ? node : (node?.children.map(textOf).join('') ?? '');

/** Elements by the value of one of their attributes. */
export const keyedBy = (key: string, elements: Xml[]): Map<string | undefined, Xml> =>
  new Map(elements.filter(({ attributes }) => attributes[key]).map((element) => [element.attributes[key], element]));

export const isTrue = (value: string | undefined): boolean => value === '1' || value === 'true';
