import { childAt, childrenOf, keyedBy, type Xml } from '../../xml.ts';
import { valueAt } from '../ooxml/package.ts';

/** A style and those that it is based on, nearest first. */
export type StyleChain = (id: string | undefined) => Xml[];

const LONGEST_CHAIN = 20;

export function readStyles(root: Xml | undefined): StyleChain {
  const styles = keyedBy('styleId', childrenOf(root, 'style'));
  return (id) => {
    const chain: Xml[] = [];
    for (
      let style = styles.get(id);
      style && chain.length < LONGEST_CHAIN;
      style = styles.get(valueAt(style, 'basedOn'))
    )
      chain.push(style);
    return chain;
  };
}

/** The nearest setting down this path, among an element and its styles. */
export function settingIn(chain: Xml[], ...path: string[]): Xml | undefined {
  for (const source of chain) {
    const setting = childAt(source, ...path);
    if (setting) return setting;
  }
  return undefined;
}

/** The level of a paragraph that is a heading. A style's name is in English in every language's Word. */
export function headingLevel(chain: Xml[]): number | undefined {
  for (const source of chain) {
    const name = valueAt(source, 'name') ?? valueAt(source, 'pPr', 'pStyle') ?? '';
    const outline = valueAt(source, 'pPr', 'outlineLvl');
    if (outline) return Number(outline) < 9 ? Number(outline) + 1 : undefined;
    if (/^title$/i.test(name)) return 1;
    if (/^heading ?\d$/i.test(name)) return Number(name.at(-1));
  }
  return undefined;
}
