// What EML and MSG share: a parser finds the parts of a message, and this makes the text.
import { type Notice, noticeOf, ResearchError } from '../../../domain/errors.ts';
import { oneLine } from '../../../text/text.ts';
import type { Content, NamedDocument, ReadAttachment } from '../../document.ts';
import { escapeInline, escapeLineStart, fenced } from '../../markup.ts';

export interface Message {
  subject?: string;
  fields: Record<'From' | 'To' | 'Cc' | 'Date', string | undefined>;
  sentAt: string | null;
  /** Markdown. */
  body: string;
  attachments: { name: string; bytes: Uint8Array; contentType?: string }[];
}

const line = (text: string): string => escapeInline(oneLine(text));

/** Quoted replies keep their `>`. */
export const plainBody = (text: string): string => escapeInline(text.trim()).replace(/^(?!>).+$/gm, escapeLineStart);

/** An attachment's headings go below its own, and its pages and sheets are not the message's. */
function nested({ text, format }: Content): string {
  if (format === 'code') return fenced(text.trim());
  if (format === 'text') return plainBody(text);
  let inCode = false;
  const lines = text.trim().split(/[\n\f]/);
  const lowered = lines.map((it) => {
    if (/^(```|~~~)/.test(it)) inCode = !inCode;
    return inCode ? it : it.replace(/^#{1,6}(?= )/, (signs) => `##${signs}`.slice(0, 6));
  });
  return lowered.join('\n');
}

export async function messageContent(
  message: Message,
  document: NamedDocument,
  readAttachment: ReadAttachment,
): Promise<Content & { warnings: Notice[] }> {
  const { subject, fields, sentAt, body, attachments } = message;
  const header = Object.entries(fields).flatMap(([name, value]) => (value ? `- ${name}: ${line(value)}` : []));
  const blocks = [`# ${line(subject || '(no subject)')}`, header.join('\n'), body];
  const warnings: Notice[] = [];
  for (const attachment of attachments) {
    const name = `The attachment "${oneLine(attachment.name)}" of ${document.name.replace(/^The/, 'the')}`;
    blocks.push(`## Attachment: ${line(attachment.name)}`);
    try {
      const content = await readAttachment({ ...attachment, url: document.url }, name);
      blocks.push(nested(content));
      warnings.push(...(content.warnings ?? []));
    } catch (error) {
      if (!(error instanceof ResearchError)) throw error;
      warnings.push({ ...noticeOf(error), code: 'partly-read' });
    }
  }
  return {
    format: 'markdown',
    text: blocks.filter(Boolean).join('\n\n'),
    title: subject,
    publishedAt: sentAt,
    warnings,
  };
}
