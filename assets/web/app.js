// Every page works without this script. It keeps a run's progress fresh, opens sources beside the report, and keeps a
// form in place when it is refused.
const POLL_MS = 1000;

function localiseTimes(root) {
  for (const time of root.querySelectorAll('time')) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  }
}

async function watchRun(holder) {
  const stage = document.getElementById('stage');
  const badge = document.querySelector('.toolbar .badge');
  let shown = '';
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden) continue;
    let markup;
    try {
      const response = await fetch(holder.dataset.poll);
      // Signed out, or the run was deleted: the page itself says which.
      if ([401, 404].includes(response.status)) return location.reload();
      if (!response.ok) throw new Error(response.statusText);
      markup = await response.text();
    } catch (error) {
      stage.className = 'notice';
      stage.textContent = `The server is not answering (${error.message}). The run is kept. Trying again…`;
      shown = '';
      continue;
    }
    if (markup === shown) continue;
    shown = markup;
    holder.innerHTML = markup;
    const progress = holder.firstElementChild.dataset;
    if (!('live' in progress)) return location.reload();
    badge.className = `badge ${progress.status}`;
    badge.textContent = progress.status;
    stage.className = 'unseen';
    if (stage.textContent !== progress.stage) stage.textContent = progress.stage;
  }
}

function openSourcesIn(panel) {
  let citation = null;

  function hide() {
    if (panel.hidden) return;
    panel.hidden = true;
    citation.removeAttribute('aria-current');
    citation.focus();
  }

  const close = () => (history.state?.source && !panel.hidden ? history.back() : hide());

  async function open(link) {
    citation?.removeAttribute('aria-current');
    citation = link;
    const response = await fetch(link.href);
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    if (citation !== link) return;
    if (!response.ok) throw new Error(response.statusText);
    panel.lastElementChild.replaceChildren(page.getElementById('source'));
    localiseTimes(panel);
    link.setAttribute('aria-current', 'true');
    panel.hidden = false;
    // Where the source covers the report it is a step in the history, so that Back closes it.
    if (getComputedStyle(panel).position === 'fixed' && !history.state?.source) history.pushState({ source: true }, '');
    link.scrollIntoView({ block: 'nearest' });
    const text = panel.querySelector('.stored');
    text.focus({ preventScroll: true });
    text.scrollTop =
      panel.querySelector('mark').getBoundingClientRect().top -
      text.getBoundingClientRect().top -
      text.clientHeight / 3;
  }

  document.addEventListener('click', (event) => {
    // A cell stands for its first quote, unless its text is being selected.
    const cell = getSelection().isCollapsed && !event.target.closest('a') ? event.target.closest('.report td') : null;
    const link = event.target.closest('a.citation') ?? cell?.querySelector('a.citation');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    // The source's own page explains whatever went wrong.
    open(link).catch(() => location.assign(link.href));
  });
  addEventListener('popstate', hide);
  document.addEventListener('keydown', ({ key }) => key === 'Escape' && close());
  panel.querySelector('.close').addEventListener('click', close);
}

function showProblem(form, ...message) {
  form.querySelector('.problem')?.remove();
  const box = Object.assign(document.createElement('p'), { className: 'notice problem', role: 'alert' });
  box.append(...message);
  form.prepend(box);
  box.scrollIntoView({ block: 'nearest' });
}

/** Says whom the server is waiting for while it has the form. Returns a function that ends this. */
function showWaits(form) {
  const line = Object.assign(document.createElement('p'), { className: 'muted', role: 'status' });
  form.append(line);
  const timer = setInterval(async () => {
    // If the server is gone, the form's own request says so.
    const response = await fetch('/waits').catch(() => null);
    const text = response?.ok ? await response.text() : '';
    if (line.textContent !== text) line.textContent = text;
  }, POLL_MS);
  return () => {
    clearInterval(timer);
    line.remove();
  };
}

/** For an answer that has no address of its own, such as an audit. */
function showPage(markup) {
  const main = new DOMParser().parseFromString(markup, 'text/html').getElementById('main');
  document.getElementById('main').replaceWith(main);
  for (const form of main.querySelectorAll('form[data-keep]')) sendInPlace(form);
  Object.assign(main, { tabIndex: -1 }).style.outline = 'none';
  main.focus();
  scrollTo(0, 0);
}

/** The page is left only once the server has taken the form, so no refusal loses a file or a word. */
function sendInPlace(form) {
  async function send(body) {
    const response = await fetch(form.action, { method: 'POST', body, headers: { Prefer: 'return=minimal' } });
    if (response.headers.has('Location')) return location.assign(response.headers.get('Location'));
    if (response.ok) return showPage(await response.text());
    if (response.status !== 401) return showProblem(form, (await response.json()).error.message);
    const link = { href: '/sign-in', target: '_blank', textContent: 'Sign in, in a new tab' };
    showProblem(
      form,
      'You are signed out. ',
      Object.assign(document.createElement('a'), link),
      ', then send this again.',
    );
  }

  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (form.ariaBusy === 'true') return;
    form.ariaBusy = 'true';
    const hideWaits = showWaits(form);
    await send(new FormData(form, event.submitter)).catch((error) =>
      showProblem(
        form,
        `The server did not take this (${error.message}). Send it again, with fewer files if it has many.`,
      ),
    );
    hideWaits();
    form.ariaBusy = 'false';
  });
}

/** The server has the one rule for who sees a run, so it is asked as the form changes. Files are only counted. */
function showAudience(line) {
  const form = line.closest('form');
  let timer;
  async function update(asked) {
    const body = new URLSearchParams();
    for (const [name, value] of new FormData(form)) {
      if (name === 'kept' || value.name) body.append('files', '');
      else if (typeof value === 'string') body.append(name, value);
    }
    const response = await fetch(line.dataset.ask, { method: 'POST', body });
    if (!response.ok) throw new Error(response.statusText);
    const { visibility, text } = await response.json();
    if (asked !== timer) return;
    line.className = `audience ${visibility}`;
    if (line.textContent !== text) line.textContent = text;
  }
  function updateSoon() {
    clearTimeout(timer);
    // With no answer the line says nothing, and the rule below it still holds.
    timer = setTimeout(() => update(timer).catch(() => line.replaceChildren()), 200);
  }
  form.addEventListener('input', updateSoon);
  updateSoon();
}

localiseTimes(document);
for (const form of document.querySelectorAll('form[data-keep]')) sendInPlace(form);
for (const line of document.querySelectorAll('.audience')) showAudience(line);
for (const holder of document.querySelectorAll('[data-poll]')) watchRun(holder);
for (const panel of document.querySelectorAll('#panel')) openSourcesIn(panel);
document.addEventListener('keydown', ({ key, ctrlKey, metaKey, target }) => {
  if (key === 'Enter' && (ctrlKey || metaKey) && target.matches('textarea')) target.form.requestSubmit();
});
