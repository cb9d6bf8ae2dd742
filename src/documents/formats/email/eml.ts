// A message, a mailbox of them, or a web page saved as one file: all are MIME.
import { type AddressObject, simpleParser } from 'mailparser';
import { decodeText } from '../../decode.ts';
import { bufferOf, type Content, type NamedDocument, type ReadAttachment, startOf } from '../../document.ts';
import { unreadable } from '../../limits.ts';
import { htmlToMarkdown } from '../html/read-html.ts';
import { type Message, messageContent, plainBody } from './message.ts';

const MAILBOX_SEPARATOR = /(?:^|\r?\n\r?\n)From \S+ .*\d\d:\d\d.*\r?\n/;
const SIGNATURE = /^application\/(x-)?(pkcs7|pgp)-signature$/;

const addressesOf = (field: AddressObject | AddressObject[] | undefined): string =>
  [field ?? []]
    .flat()
    .flatMap(({ value }) => value.flatMap((it) => it.group ?? it))
    .map(({ name, address }) => (name && address ? `${name} (${address})` : name || address))
    .join(', ');

async function messageIn(source: Buffer, document: NamedDocument): Promise<Message> {
  const mail = await simpleParser(source, { skipHtmlToText: true, skipTextToHtml: true, skipImageLinks: true });
  const date = mail.headerLines.find(({ key }) => key === 'date')?.line.replace(/^date:\s*/i, '');
  const type = mail.headerLines.find(({ key }) => key === 'content-type')?.line ?? '';
  if (/multipart\/encrypted|enveloped-data/i.test(type))
    throw unreadable(
      document.name,
      'encrypted',
      'is an encrypted message. Open it in your mail program and save its text.',
    );
  return {
    subject: mail.subject,
    fields: { From: addressesOf(mail.from), To: addressesOf(mail.to), Cc: addressesOf(mail.cc), Date: date },
    // The library puts the present in place of a date that it cannot read.
    sentAt: new Date(date ?? '').toJSON(),
    body: (mail.html && htmlToMarkdown(mail.html, document)) || plainBody(mail.text ?? ''),
    attachments: mail.attachments
      // Logos and style sheets belong to the body.
      .filter(
        ({ related, contentType }) =>
          !(related && /^(image|font)\/|css$/.test(contentType)) && !SIGNATURE.test(contentType),
      )
      .map(({ filename, content, contentType, headers }) => ({
        name: filename ?? contentType,
        bytes: content,
        contentType: `${contentType}; charset=${(headers.get('content-type') as { params?: { charset?: string } })?.params?.charset ?? ''}`,
      })),
  };
}

export async function readEml(document: NamedDocument, readAttachment: ReadAttachment): Promise<Content> {
  const { bytes } = document;
  const isUtf16 = /^(\xff\xfe|\xfe\xff)/.test(startOf(bytes));
  const source = (isUtf16 ? Buffer.from(decodeText(document)) : bufferOf(bytes))
    .toString('latin1')
    .replace(/^(\xef\xbb\xbf)?\s*/, '')
    // Old Mac programs end lines with a carriage return alone, which the library does not know.
    .replace(/^[^\n]+$/, (whole) => whole.replaceAll('\r', '\n'));
  const contents: Content[] = [];
  for (const part of source.startsWith('From ') ? source.split(MAILBOX_SEPARATOR).filter(Boolean) : [source]) {
    contents.push(
      await messageContent(await messageIn(Buffer.from(part, 'latin1'), document), document, readAttachment),
    );
  }
  if (contents.length === 1) return contents[0] as Content;
  return {
    format: 'markdown',
    text: contents.map(({ text }) => text).join('\n\n'),
    warnings: contents.flatMap(({ warnings }) => warnings ?? []),
  };
}
