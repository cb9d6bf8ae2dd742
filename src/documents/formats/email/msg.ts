// An Outlook message.

import { createRequire } from 'node:module';
import { decompressRTF } from '@kenjiuno/decompressrtf';
import type { FieldsData } from '@kenjiuno/msgreader';
import { decodeCodePage, encodingOfCodePage } from '../../decode.ts';
import type { Content, NamedDocument, ReadAttachment } from '../../document.ts';
import { corrupt } from '../../limits.ts';
import { htmlToMarkdown } from '../html/read-html.ts';
import { readRtf } from '../word/rtf.ts';
import { messageContent, plainBody } from './message.ts';

// Node, the bundler and the test runner disagree on what importing this package's default export gives.
const MsgReader: typeof import('@kenjiuno/msgreader').default = createRequire(import.meta.url)(
  '@kenjiuno/msgreader',
).default;

const person = (name?: string, ...addresses: (string | undefined)[]): string => {
  // Within a company, the first address is a path in its directory.
  const address = addresses.find((it) => it?.includes('@'));
  return name && address && name !== address ? `${name} (${address})` : (name ?? address ?? '');
};

/** The formatted body comes first, since the plain one shows struck-out text as live. */
function bodyOf(
  { bodyHtml, html, compressedRtf, body, internetCodepage = 65001 }: FieldsData,
  document: NamedDocument,
): string {
  const markup = bodyHtml ?? (html && decodeCodePage(html, internetCodepage));
  if (markup) return htmlToMarkdown(markup, document);
  const rtf = compressedRtf && Buffer.from(decompressRTF([...compressedRtf]));
  return (rtf && readRtf({ ...document, bytes: rtf }).text) || plainBody(body ?? '');
}

export function readMsg(document: NamedDocument, readAttachment: ReadAttachment): Promise<Content> {
  const open = (codePage: number): InstanceType<typeof MsgReader> =>
    Object.assign(new MsgReader(new Uint8Array(document.bytes).buffer), {
      parserConfig: { ansiEncoding: encodingOfCodePage(codePage) },
    });
  // Older messages hold their text in a code page, which one of their fields names.
  const reader = open(open(1252).getFileData().messageCodepage ?? 1252);
  const mail = reader.getFileData();
  if (mail.error) throw corrupt(document.name, 'Outlook', new Error(mail.error));
  const recipients = (type: string): string =>
    (mail.recipients ?? [])
      .filter(({ recipType = 'to' }) => recipType === type)
      .map((it) => person(it.name, it.smtpAddress, it.email))
      .join(', ');
  const date = mail.clientSubmitTime ?? mail.messageDeliveryTime;
  const attachments = (mail.attachments ?? [])
    .filter(
      ({ attachmentHidden, pidContentId, attachMimeTag }) =>
        !attachmentHidden && !(pidContentId && attachMimeTag?.startsWith('image/')),
    )
    .map((it) => ({
      name: it.fileName ?? it.name ?? 'unnamed',
      bytes: it.dataId === undefined && !it.innerMsgContent ? new Uint8Array() : reader.getAttachment(it).content,
    }));
  return messageContent(
    {
      subject: mail.subject,
      fields: {
        From: person(mail.senderName, mail.senderSmtpAddress, mail.senderEmail),
        To: recipients('to'),
        Cc: recipients('cc'),
        Date: date,
      },
      sentAt: new Date(date ?? '').toJSON(),
      body: bodyOf(mail, document),
      attachments,
    },
    document,
    readAttachment,
  );
}
