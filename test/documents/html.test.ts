import { describe, expect, it } from 'vitest';
import { parse } from './support.ts';

const prose = (subject: string) =>
  `<p>${subject} was measured on every morning of the season, and the readings were sent to the harbour board.</p>`;
const body = ['The tide', 'The wind', 'The swell', 'The silt'].map(prose).join('');
const textOf = async (html: string) => (await parse('page.html', html)).text;

describe('main content', () => {
  it('keeps the headline, lead and body, and nothing around them', async () => {
    const page = await parse(
      'page.html',
      `<title>Record tide at Marstal | Coast News</title><script>track()</script>
      <header><h1><a href="/">Coast News</a></h1><nav><a href="/sport">Sport</a></nav></header>
      <div class="cookieBanner">${prose('Consent')}</div>
      <div class="head"><h2>Record tide at Marstal</h2>${prose('The lead')}</div>
      <div class="layout with-sidebar"><article class="tag-social-media">${body}
        <div class="share-buttons">Share this</div><p style="display: none">Hidden words</p>
        <ul><li><a href="/a">Another story</a></li><li><a href="/b">One more story</a></li></ul></article>
        <aside>${prose('The sidebar')}</aside></div>
      <div id="comments">${prose('A comment').repeat(9)}</div><footer>All rights reserved</footer>`,
    );
    expect(page.title).toBe('Record tide at Marstal');
    expect(page.text.split('\n\n').map((block) => block.split(' was ')[0])).toEqual([
      '## Record tide at Marstal',
      ...['The lead', 'The tide', 'The wind', 'The swell', 'The silt'],
    ]);
  });

  it("keeps a manual's section whose id sounds like page furniture", async () => {
    const text = await textOf(
      `<h1>Syntax</h1>${body}<section id="comments"><h2>Comments</h2>${prose('A remark')}</section>`,
    );
    expect(text).toContain('## Comments\n\nA remark');
  });

  it("keeps an article whose every paragraph is a page builder's widget", async () => {
    expect(await textOf(body.replaceAll('<p>', '<p class="elementor-widget">'))).toBe(await textOf(body));
  });

  it('reads a page of nothing but links', async () => {
    expect(await textOf('<nav><a href="a">Tides</a></nav>')).toBe('Tides');
  });
});

describe('Markdown', () => {
  it.each([
    ['links, images and emphasis', '<p>See <a href="/x">the <b>table</b></a><img alt="chart">.</p>', 'See the table.'],
    ['code', '<pre class="language-sql">SELECT 1;\n  -- <b>```</b></pre>', '````sql\nSELECT 1;\n  -- ```\n````'],
    ['nested lists', '<ol start="3"><li>One<ul><li>Inner</ul><li>Two</ol>', '3. One\n\n   - Inner\n4. Two'],
    ['exponents and footnotes', '<p>10<sup>6</sup> in 2020<sup><a href="#n">4</a></sup></p>', '10^6 in 2020'],
    ['text that looks like markup', '<p># 2 * 3 &lt;b&gt;</p>', '\\# 2 \\* 3 <b>'],
    ['short definitions', '<dl><dt>Draught<dd>4 m</dl>', '- Draught: 4 m'],
    [
      'long definitions',
      '<h2>Settings</h2><dl><dt><code>nap</code><dd><p>A.<p>B.</dl>',
      '## Settings\n\n### `nap`\n\nA.\n\nB.',
    ],
    [
      'tables with spans',
      '<table><tr><th>Quay<th>Depth<tr><td rowspan=2>North<td>7 | 8<tr><td>9</table>',
      '| Quay | Depth |\n| --- | --- |\n| North | 7 \\| 8 |\n| North | 9 |',
    ],
    [
      'headings that span columns',
      '<table><tr><td colspan=3>Tides<tr><td rowspan=2>Quay<td colspan=2>Depth<tr><td>Low<td>High<tr><td>North<td colspan=2>7</table>',
      'Tides\n\n| Quay | Depth | Depth |\n| Quay | Low | High |\n| --- | --- | --- |\n| North | 7 | 7 |',
    ],
    [
      'icons and a struck cell',
      '<table><tr><th>A<th>B<th>C<th>D<tr><td style="text-decoration:line-through">9<td><img alt="Yes"><td><i class="fa fa-times"></i><td><svg></svg><span class="sr-only">Soon</span></table>',
      '| A | B | C | D |\n| --- | --- | --- | --- |\n|  | Yes | ✗ | Soon |',
    ],
    [
      'tick boxes',
      '<ul><li><input type=checkbox checked>Ropes<li><input type=checkbox>Flares</ul>',
      '- ☒ Ropes\n- ☐ Flares',
    ],
    ['struck text', '<style>.c1{text-decoration:line-through}</style><p><s>7</s><span class="c1">8</span>9</p>', '9'],
    [
      'text hidden by a rule',
      '<style>.a{display:none}@media print{.b{display:none}}</style><p class=a>7<p class=b>8',
      '8',
    ],
    [
      'raised cents and fractions',
      '<p>£4<sup>50</sup>, 2<sup>1</sup>/<sub>4</sub>, 2<sup>n</sup>, 4<sup>th</sup></p>',
      '£4.50, 2 1/4, 2^n, 4th',
    ],
    ['MathML', '<math><msup><mn>10</mn><mn>3</mn></msup><mo>=</mo><msqrt><mi>x</mi></msqrt></math>', '10^3=√x'],
    ['lettered clauses', '<ol type=a start=2><li>Rent<li value=5>Water</ol>', '- b. Rent\n- e. Water'],
    [
      'a footnote, after its paragraph',
      '<p>Free.<sup id=r><a href="#n">1</a></sup><p>Open.<aside><ol><li id=n>Not in May. <a href="#r">↩</a></ol></aside>',
      'Free.[^1]\n\n[^1]: Not in May.\n\nOpen.',
    ],
    ['a script that looks closed', '<script src="a"/>track()</script><p>Text</p>', 'Text'],
    ['layout tables', '<table><tr><td><h1>Tides</h1><td>Left<br>right</table>', '# Tides\n\nLeft\nright'],
  ])('%s', async (_, html, markdown) => {
    expect(await textOf(html)).toBe(markdown);
  });

  it('obeys a declared encoding', async () => {
    const bytes = Buffer.from('<meta charset="windows-1251"><p>\xe4\xe0</p>', 'latin1');
    expect((await parse('a.html', bytes)).text).toBe('да');
  });
});

describe('publication date', () => {
  it.each([
    ['<meta property="article:published_time" content="2021-03-04T23:30:00-0500">', '2021-03-04T23:30:00-05:00'],
    ['<script type="application/ld+json">{"datePublished": "2021-03-04",}</script>', '2021-03-04'],
    ['<link rel="canonical" href="https://example.org/2021/03/04/tides">', '2021-03-04'],
    ['<time datetime="2021-03-04">Thursday</time>', '2021-03-04'],
    ['<meta name="dateModified" content="2023-01-01"><p>By Ann, Mar. 4th, 2021</p>', '2021-03-04'],
    ['<p>4. März 2021</p>', '2021-03-04'],
    ['<p>4 de marzo de 2021</p>', '2021-03-04'],
    ['<p>04.03.2021</p>', '2021-03-04'],
    ['<p>2021年3月4日</p>', '2021-03-04'],
    ['<p>04/03/2021</p>', null],
    ['<p>2021-02-30</p>', null],
    ['<pre>2021-03-04</pre>', null],
    ['<meta name="date" content="0001-01-01">', null],
  ])('%s', async (html, publishedAt) => {
    expect((await parse('a.html', `<h1>Tides</h1>${html}${body}`)).publishedAt).toBe(publishedAt);
  });
});
