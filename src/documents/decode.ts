import { isUtf8 } from 'node:buffer';
import { decodeBuffer } from 'encoding-sniffer';

const CODE_PAGES: Record<number, string> = {
  ...{ 932: 'shift_jis', 936: 'gbk', 949: 'euc-kr', 950: 'big5', 10000: 'macintosh', 20866: 'koi8-r' },
  ...{ 28592: 'iso-8859-2', 28605: 'iso-8859-15', 50220: 'iso-2022-jp', 51932: 'euc-jp', 65001: 'utf-8' },
};

/** For settings and the parts of an archive, which are never in a national code page. */
export const decodeText = ({ bytes }: { bytes: Uint8Array }): string =>
  decodeBuffer(bytes as Buffer, { maxBytes: 3, defaultEncoding: isUtf8(bytes) ? 'utf-8' : 'windows-1252' }).replace(
    /\r\n?/g,
    '\n',
  );

/** The encoding that Windows knows by this number. */
export const encodingOfCodePage = (codePage: number): string => CODE_PAGES[codePage] ?? `windows-${codePage}`;

export const decodeCodePage = (bytes: Uint8Array, codePage: number): string =>
  decodeBuffer(bytes as Buffer, { userEncoding: encodingOfCodePage(codePage) });
