// What ODT, ODS and ODP share: the archive, its styles and its date.
import { dateIn } from '../../../text/dates.ts';
import { type Archive, openArchive } from '../../archive.ts';
import type { NamedDocument } from '../../document.ts';
import { encrypted } from '../../limits.ts';
import { childAt, childrenOf, findAll, textOf, type Xml } from '../../xml.ts';

export interface Styles {
  /** Takes in a list of styles. Those of the content replace those of `styles.xml` that have their names. */
  add(list: Xml | undefined): void;
  list(name: string | undefined): Xml | undefined;
  /** An attribute of a style or of its properties, from the nearest style that sets it. */
  setting(style: string | undefined, attribute: string): string | undefined;
}

export interface OpenDocument {
  archive: Archive;
  styles: Styles;
  /** The root of `styles.xml`, which also holds the headers and footers. */
  master: Xml | undefined;
  savedAt: string | null;
}

const LONGEST_CHAIN = 20;

function createStyles(): Styles {
  const settings = new Map<string | undefined, Xml['attributes']>();
  const lists = new Map<string | undefined, Xml>();
  return {
    add(list) {
      for (const style of childrenOf(list)) {
        if (/^(list|outline)-style$/.test(style.name))
          lists.set(style.name === 'list-style' ? style.attributes.name : 'Outline', style);
        if (style.name === 'style')
          settings.set(
            style.attributes.name,
            Object.assign({}, ...[...childrenOf(style), style].map((it) => it.attributes)),
          );
      }
    },
    list: (name) => lists.get(name),
    setting(style, attribute) {
      let found = settings.get(style);
      for (let step = 0; found && found[attribute] === undefined && step < LONGEST_CHAIN; step++)
        found = settings.get(found['parent-style-name']);
      return found?.[attribute];
    },
  };
}

export function openDocument(document: NamedDocument, limit?: number): OpenDocument {
  const archive = openArchive(document, limit);
  const optional = (path: string): Xml | undefined => (archive.has(path) ? archive.xml(path) : undefined);
  if (findAll(optional('META-INF/manifest.xml'), 'encryption-data').length > 0) throw encrypted(document.name);
  const master = optional('styles.xml');
  const styles = createStyles();
  styles.add(childAt(master, 'styles'));
  styles.add(childAt(master, 'automatic-styles'));
  return { archive, styles, master, savedAt: dateIn(textOf(childAt(optional('meta.xml'), 'meta', 'date'))) };
}

export interface Look {
  isStruck?: boolean;
  isHidden?: boolean;
  position?: 'sup' | 'sub';
}

/** How text in this style looks, within text that looks like `outer`. */
export function lookOf(styles: Styles, style: string | undefined, outer: Look = {}): Look {
  const setting = (name: string): string | undefined => styles.setting(style, name);
  const strike = setting('text-line-through-style') ?? setting('text-line-through-type');
  const [display, position] = [setting('display'), setting('text-position')];
  const rise = position?.startsWith('su') ? (position.startsWith('super') ? 1 : -1) : Number.parseFloat(position ?? '');
  return {
    isStruck: strike ? strike !== 'none' : outer.isStruck,
    isHidden: display ? display === 'none' : outer.isHidden,
    position: position === undefined ? outer.position : rise > 0 ? 'sup' : rise < 0 ? 'sub' : undefined,
  };
}
