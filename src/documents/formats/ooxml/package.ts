// What DOCX, XLSX and PPTX share: parts that find each other through relationships.
import { posix } from 'node:path';
import { dateIn } from '../../../text/dates.ts';
import { type Archive, linkedPath } from '../../archive.ts';
import { childAt, childrenOf, textOf, type Xml } from '../../xml.ts';

export interface Part {
  archive: Archive;
  path: string;
  /** The part that has this relationship's id. */
  linked(id: string | undefined): Part | undefined;
  /** The parts of a type, such as `styles`. */
  ofType(type: string): Part[];
  /** The web address that has this relationship's id. */
  address(id: string | undefined): string | undefined;
}

function partAt(archive: Archive, path: string): Part {
  const listPath = posix.join(posix.dirname(path), '_rels', `${posix.basename(path)}.rels`);
  const list = archive.has(listPath) ? childrenOf(archive.xml(listPath)).map(({ attributes }) => attributes) : [];
  const byId = new Map(list.map((relationship) => [relationship.Id, relationship]));
  const open = (relationship: Xml['attributes'] | undefined): Part | undefined =>
    relationship?.Target && relationship.TargetMode !== 'External'
      ? partAt(archive, linkedPath(path, relationship.Target))
      : undefined;
  return {
    archive,
    path,
    linked: (id) => open(byId.get(id)),
    ofType: (type) => list.filter(({ Type }) => Type?.endsWith(`/${type}`)).flatMap((it) => open(it) ?? []),
    address: (id) => byId.get(id)?.Target,
  };
}

export const xmlOf = (part: Part | undefined): Xml | undefined => part?.archive.xml(part.path);

/** The document, workbook or presentation. */
export const mainPart = (archive: Archive, usualPath: string): Part =>
  partAt(archive, '').ofType('officeDocument')[0] ?? partAt(archive, usualPath);

/** When the file was last saved. Its date of creation is often that of its template. */
export const savedAt = (archive: Archive): string | null =>
  archive.has('docProps/core.xml') ? dateIn(textOf(childAt(archive.xml('docProps/core.xml'), 'modified'))) : null;

/** The `val` of the element down this path. */
export const valueAt = (parent: Xml | undefined, ...path: string[]): string | undefined =>
  childAt(parent, ...path)?.attributes.val;

/** A setting such as `<w:strike/>` is on unless its value says otherwise. */
export const isOn = (setting: Xml | undefined): boolean =>
  setting !== undefined && !/^(0|false|off)$/.test(setting.attributes.val ?? '');

/** Newer content comes with a copy for older programs, and only one of the two is shown. */
export const shownChildren = (parent: Xml | undefined): Xml[] =>
  childrenOf(parent).flatMap((child) =>
    child.name === 'AlternateContent' ? shownChildren(childrenOf(child)[0]) : child,
  );
