// The pages' own hosts, for a reader that uses the doubles as its HTTP proxy.
import { escaped, plainRefusal, type Route } from './protocol.ts';
import type { WebPage } from './web.ts';

function htmlOf({ title, markdown, paper }: WebPage): string {
  const tags = paper ? [['doi', paper.doi], ...paper.authors.map((author) => ['author', author])] : [];
  const head = tags.map(([name, content]) => `<meta name="citation_${name}" content="${content}">`).join('');
  const blocks = markdown.split('\n\n').map((block) => {
    const [, marks, text = block] = /^(#{1,6}) (.*)/s.exec(block) ?? [];
    const tag = marks ? `h${marks.length}` : 'p';
    return `<${tag}>${escaped(text)}</${tag}>`;
  });
  return `<html><head><title>${escaped(title)}</title>${head}</head><body><article>${blocks.join('')}</article></body></html>`;
}

export const siteRoute: Route = {
  provider: 'site',
  service: 'site',
  pattern: /^GET http:/,
  isAuthorised: () => true,
  refuse: plainRefusal,
  read: ({ path }) => ({ input: path }),
  serve({ path }, web) {
    const page = web.get(path);
    if (!page) return { status: 404, headers: { 'content-type': 'text/plain' }, body: 'Not found' };
    if (path.endsWith('.txt')) return { headers: { 'content-type': 'text/plain' }, body: page.markdown };
    return { status: page.status, headers: { 'content-type': 'text/html; charset=utf-8' }, body: htmlOf(page) };
  },
};
