import { childAt, childrenOf, textOf, type Xml } from '../../xml.ts';
import { fraction, grouped, root, scripted } from '../html/math.ts';
import { isOn, valueAt } from './package.ts';

/** An equation of Word or PowerPoint, on one line. */
export function equationText(element: Xml | undefined): string {
  if (!element || /Pr$|^(del|phant)$/.test(element.name)) return '';
  const term = (name: string): string => equationText(childAt(element, name)).trim();
  const terms = (name?: string): string[] => childrenOf(element, name).map(equationText);
  const sign = (name: string, usual: string): string => valueAt(element, `${element.name}Pr`, name) ?? usual;
  switch (element.name) {
    case 't':
      return textOf(element);
    case 'r':
      return childrenOf(element, 'rPr').some((it) => isOn(childAt(it, 'strike')) || isOn(childAt(it, 'vanish')))
        ? ''
        : terms().join('');
    case 'f':
      return fraction(term('num'), term('den'));
    case 'sSup':
    case 'sSub':
    case 'sSubSup':
      return scripted(term('e'), term('sub'), term('sup'));
    case 'sPre':
      return `${scripted('', term('sub'), term('sup'))} ${term('e')}`;
    case 'limLow':
      return scripted(term('e'), term('lim'));
    case 'limUpp':
      return scripted(term('e'), '', term('lim'));
    case 'nary':
      return `${scripted(sign('chr', '∫'), term('sub'), term('sup'))} ${term('e')}`;
    case 'rad':
      return root(term('e'), term('deg'));
    case 'func':
      return `${term('fName')} ${term('e')}`;
    case 'acc':
      return grouped(term('e')) + sign('chr', '\u0302');
    case 'bar':
      return `${grouped(term('e'))}\u0305`;
    case 'd':
      return sign('begChr', '(') + terms('e').join(sign('sepChr', '|')) + sign('endChr', ')');
    case 'mr':
      return terms('e').join(' ');
    case 'm':
    case 'eqArr':
    case 'oMathPara':
      return terms().filter(Boolean).join('; ');
    default:
      return terms().join('');
  }
}
