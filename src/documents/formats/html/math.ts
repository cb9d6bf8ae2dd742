// Equations on one line, such as `(a+b)/2` and `x^2`. Run together, their figures would be other figures.
import type { AnyNode } from 'domhandler';
import { isElement } from './tree.ts';

/** In brackets, unless it is one number or one name. */
export const grouped = (term: string): string => (/^([-−]?[\d.]+|\p{L}*|\S)$/u.test(term) ? term : `(${term})`);

export const scripted = (base: string, below = '', above = ''): string =>
  `${base}${below && `_${grouped(below)}`}${above && `^${grouped(above)}`}`;

/** The space keeps 1 ½ from becoming 11/2. */
export const fraction = (above = '', below = ''): string => ` ${grouped(above)}/${grouped(below)} `;

export const root = (term: string, degree = ''): string =>
  degree ? `(${term})^(1/${grouped(degree)})` : `√${grouped(term)}`;

export function mathText(node: AnyNode): string {
  if (node.type === 'text') return node.data.trim();
  if (!isElement(node) || /^(annotation|mphantom)/.test(node.name)) return '';
  if (node.attribs.alttext) return node.attribs.alttext;
  if (/^m([ino]|text)$/.test(node.name)) return node.children.map(mathText).join('');
  const terms = node.children.filter(isElement).map(mathText);
  const [first = '', second, third] = terms.map((term) => term.trim());
  switch (node.name) {
    case 'mfrac':
      return fraction(first, second);
    case 'msup':
    case 'mover':
      return scripted(first, '', second);
    case 'msub':
    case 'munder':
    case 'msubsup':
    case 'munderover':
      return scripted(first, second, third);
    case 'msqrt':
      return root(terms.join(''));
    case 'mroot':
      return root(first, second);
    case 'mfenced':
      return `${node.attribs.open ?? '('}${terms.join(', ')}${node.attribs.close ?? ')'}`;
    case 'mtr':
      return terms.join(' ');
    case 'mtable':
      return terms.join('; ');
    default:
      return terms.join('');
  }
}
