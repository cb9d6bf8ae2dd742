import { html } from 'hono/html';
import type { Notice } from '../../domain/errors.ts';
import { type Access, describeAccess } from '../../domain/privacy.ts';
import type { RunStatus } from '../../domain/result.ts';
import { inFormWords } from './fields.ts';

/** Markup from the `html` tag, which escapes everything that is put into it. */
export type Html = ReturnType<typeof html>;

/** Who is looking. `subject` is unset when the server has no authentication. */
export interface Viewer {
  subject?: string;
}

interface Frame {
  title: string;
  /** Null hides the navigation, for someone who has not signed in. */
  viewer: Viewer | null;
  section?: keyof typeof SECTIONS;
  /** Reloads itself in a browser that runs no script. */
  live?: boolean;
}

const SECTIONS = { '/': 'Ask', '/runs': 'Runs', '/watches': 'Watches', '/knowledge': 'Knowledge', '/verify': 'Verify' };

const navigation = ({ subject }: Viewer, section: Frame['section']): Html => html`
  <nav aria-label="Main">
    ${Object.entries(SECTIONS).map(
      ([path, name]) => html`<a href="${path}" aria-current="${path === section ? 'page' : 'false'}">${name}</a>`,
    )}
  </nav>
  ${subject && html`<form method="post" action="/sign-out"><bdi>${subject}</bdi> <button>Sign out</button></form>`}`;

export const layout = ({ title, viewer, section, live }: Frame, content: Html): Html => html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title} · Deep Research</title>
    <link rel="icon" href="/assets/icon.svg">
    <link rel="stylesheet" href="/assets/app.css">
    <script type="module" src="/assets/app.js"></script>
    ${live && html`<noscript><meta http-equiv="refresh" content="3"></noscript>`}
  </head>
  <body>
    <a class="skip" href="#main">Skip to the content</a>
    <header class="masthead">
      <a class="brand" href="/"><img src="/assets/icon.svg" alt="" width="24" height="24">Deep Research</a>
      ${viewer && navigation(viewer, section)}
    </header>
    <main id="main">${content}</main>
  </body>
</html>`;

export const statusBadge = (status: RunStatus): Html =>
  html`<span class="badge ${status}">${status.replace('-', ' ')}</span>`;

/** With no authentication there is one user, and so nobody to share with. */
export const visibilityBadge = ({ subject }: Viewer, access: Access): Html | '' =>
  subject
    ? html`<span class="visibility ${access.visibility}" title="${describeAccess(access)}">${access.visibility === 'team' ? 'Seen by the team' : 'Only you'}</span>`
    : '';

export const problemBox = (message: string | undefined): Html | '' =>
  message ? html`<p class="notice problem" role="alert">${inFormWords(message)}</p>` : '';

export const noticeList = (notices: Notice[]): Html[] =>
  notices.map(({ message }) => html`<p class="notice">${inFormWords(message)}</p>`);

/** In UTC until the script puts it in the reader's own time zone. */
export const moment = (iso: string): Html =>
  html`<time datetime="${iso}">${iso.slice(0, 16).replace('T', ' ')} UTC</time>`;

export const money = (usd: number | null): string =>
  usd === null ? 'unknown' : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

export const count = (quantity: number, noun: string): string =>
  `${quantity.toLocaleString('en')} ${noun}${quantity === 1 ? '' : 's'}`;

/** Where a page is from, in a few words: its host, or a document's file name. */
export const placeOf = (url: string): string =>
  URL.parse(url)?.host || decodeURIComponent(url.split(/[/:]/).at(-1) ?? url);
