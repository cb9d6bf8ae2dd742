import { textIn } from '../decode.ts';
import type { Content, NamedDocument } from '../document.ts';

export const readText = (document: NamedDocument): Content => ({ format: 'text', text: textIn(document) });

export const readCode = (document: NamedDocument): Content => ({ format: 'code', text: textIn(document) });
