import type { Code } from '../../domain/codes.ts';
import { ResearchError } from '../../domain/errors.ts';

/** A wall has little to say, so a longer page that uses the same words is an article about walls. */
const LONGEST_WALL = 1500;

const BOT_CHECK = new RegExp(
  [
    String.raw`^just a moment\W*$`,
    '^attention required',
    '^pardon our interruption',
    "(verify|verifying|confirm|prove)( that)? you('re| are) (a )?(human|not a (ro)?bot)",
    String.raw`are you a (human|robot)\?`,
    'checking (your browser|if the site connection is secure)',
    '(enable|turn on) (javascript|js)( and (cookies|disable any ad ?blocker))? to (continue|run this app|view)',
    'please enable (javascript|js|cookies)',
    '(complete|solve) the (captcha|security check)',
    'unusual (traffic|activity) from your',
    'you have been blocked',
    'incapsula incident id',
    'undeclared automated tool',
    'request rate threshold exceeded',
  ].join('|'),
  'im',
);

const ERROR_WORDS =
  '(access denied|forbidden|unauthori[sz]ed|(page |file )?not found|too many requests|bad gateway|gateway time-?out|' +
  'internal server error|service (temporarily )?unavailable)';
const ERROR_TITLE = new RegExp(
  String.raw`^\W*((error )?[45]\d\d\W+)?${ERROR_WORDS}\W*([45]\d\d\W*)?($|[|·–—-] )|^\W*(error )?404\W*$`,
  'i',
);

/** Throws unless a fetched page is worth quoting. Some sites send error pages and bot checks with status 200. */
export function assertReadable(page: { url: string; title: string; text: string }, status = 200): void {
  const refuse = (code: Code, reason: string): never => {
    throw new ResearchError('failed', code, `Could not read ${page.url}: ${reason}.`);
  };
  const text = page.text.trim();
  const isShort = text.length <= LONGEST_WALL;
  if (isShort && BOT_CHECK.test(`${page.title}\n${text}`)) refuse('page-blocked', 'the site showed a bot check');
  if (status >= 400)
    refuse([404, 410].includes(status) ? 'page-gone' : 'page-unreadable', `the site answered HTTP ${status}`);
  if (!text) refuse('page-unreadable', 'it has no text');
  const [firstLine = ''] = text.split('\n', 1);
  if (isShort && [page.title, firstLine].some((heading) => ERROR_TITLE.test(heading))) {
    refuse('page-unreadable', 'the site showed an error page');
  }
}
