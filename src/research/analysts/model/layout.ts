// A writer that has not settled where each point goes makes it wherever it comes to mind.

export const LAY_OUT = `Before the title, lay the report out between <layout> and </layout>, which no reader sees: a line for each section, with the points that it alone will make, in a few words each, a table's rows among them. Points that share a cause or a remedy are one point, in one section. Keep only as many as you can explain: what happens, why, and what to do. Then keep to that layout. Where there are to be no sections, leave it out.`;

/** A section has begun, or this is the title's line: a tag there is the report's own. */
const WITHIN_REPORT = /^## (?!layout$)|^# .*(?![\s\S])/im;

/** A layout that was left open ends at the next heading, and never reaches into code. */
function lengthOf(layout: string, isTitled: boolean): number {
  const [text = ''] = layout.split(/^```/m);
  const closed = /<\/layout>/i.exec(text);
  if (closed) return closed.index + closed[0].length;
  return ((isTitled ? null : /^# /m.exec(text)) ?? /^## /m.exec(text))?.index ?? text.length;
}

export function withoutLayout(reply: string): string {
  const opensAt = reply.search(/(?<!`)<layout>/i);
  const before = reply.slice(0, opensAt);
  if (opensAt < 0 || WITHIN_REPORT.test(before)) return reply;
  const isTitled = /^# /m.test(before);
  const after = reply.slice(opensAt + lengthOf(reply.slice(opensAt), isTitled));
  // What leads up to the title goes with the layout, as does a fence around it or around the whole reply.
  const fromTitle = /^\s*(```\s*)?(# [\s\S]*)/.exec(after);
  if (isTitled || !fromTitle) return before + after;
  const [, closedFence, report = ''] = fromTitle;
  return before.includes('```') && !closedFence ? report.replace(/\n```\s*$/, '') : report;
}
