import { html } from 'hono/html';
import type { Notice } from '../../domain/errors.ts';
import { type Html, layout, noticeList, problemBox, type Viewer } from './layout.ts';

const TOKEN_HELP = {
  jwt: html`Whoever runs this server makes one with <code>deep-research token --subject NAME</code>.`,
  oauth: html`Use an access token for this server from your organisation's identity provider.`,
};

export const signInPage = (form: {
  authMode: 'jwt' | 'oauth';
  next: string;
  problem?: string;
  unsent?: boolean;
}): Html =>
  layout(
    { title: 'Sign in', viewer: null },
    html`<form class="card dialog" method="post" action="/sign-in" target="${form.unsent ? '_blank' : '_self'}">
      <h1>Sign in</h1>
      ${problemBox(form.problem)}
      ${form.unsent && html`<p class="notice">Your form was not sent, and is not lost. Sign in, which opens a new tab, then reload this page to send it.</p>`}
      <input type="hidden" name="next" value="${form.next}">
      <label>Token <input type="password" name="token" autocomplete="current-password" required autofocus></label>
      <p class="muted">${TOKEN_HELP[form.authMode]}</p>
      <button class="primary">Sign in</button>
    </form>`,
  );

export const errorPage = (viewer: Viewer, title: string, message: string, unsent: boolean): Html =>
  layout(
    { title, viewer },
    html`<div class="card dialog"><h1>${title}</h1>${problemBox(message)}
      ${unsent && html`<p>Reload this page to send your form again, or go back to change it.</p>`}
      <a href="/runs">See all runs</a></div>`,
  );

export const downloadWarningPage = (viewer: Viewer, warnings: Notice[], href: string): Html =>
  layout(
    { title: 'Before you download', viewer },
    html`<div class="card dialog">
      <h1>Before you download</h1>
      ${noticeList(warnings)}
      <a class="button primary" href="${href}">Download anyway</a>
    </div>`,
  );
