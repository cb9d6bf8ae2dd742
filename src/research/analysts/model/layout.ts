// A writer that has not settled where each point goes makes it wherever it comes to mind.

export const LAY_OUT = `Before the title, lay the report out between <layout> and </layout>, which no reader sees: a line for each section, with the points that it alone will make, in a few words each, a table's rows among them. Points that share a cause or a remedy are one point, in one section. Keep only as many as you can explain: what happens, why, and what to do. Then keep to that layout. Where there are to be no sections, leave it out.`;

/** The first that matches is the layout: in a fence of its own, closed, or left open up to a heading or the end. */
const FORMS = [
  /^```\w*\n<layout>[^`]*?<\/layout>\n```$/im,
  /^<layout>[\s\S]*?<\/layout>/im,
  /^<layout>[\s\S]*?(?=^# )/im,
  /^<layout>[\s\S]*?(?=^## )/im,
  /^<layout>[\s\S]*/im,
];

/** Such a tag inside a line, or within a section, is the report's own. */
export function withoutLayout(reply: string): string {
  const first = /^(?:<layout>|## )/im.exec(reply);
  if (!first || first[0] === '## ') return reply;
  const layout = FORMS.map((form) => form.exec(reply)).find((found) => found && found.index <= first.index);
  return reply.replace(layout?.[0] ?? '', '');
}
