import { HIDDEN } from '../domain/privacy.ts';
import { type Scrub, storable } from '../domain/storable.ts';

const LONG_TEXT = 100_000;
const URL_PASSWORD = /\b(postgres(?:ql)?:\/\/[^\s:/@"]*:)[^\s"]+@/g;

/** A placeholder such as `ollama` or `postgres` is also a word, and hiding it everywhere would garble reports. */
const isPlainWord = (secret: string): boolean => secret.length < 6 || /^[a-z]{0,11}$/.test(secret);

/** Returns a function that hides these secrets in a text, also where JSON or a URL has escaped them. */
export function createRedactor(secrets: string[]): (text: string) => string {
  const spellings = secrets
    .filter((secret) => !isPlainWord(secret))
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  const hideInUrl = (url: string, start: string): string =>
    secrets.some((secret) => url === `${start}${secret}@`) ? `${start}${HIDDEN}@` : url;
  return (text) =>
    longestFirst.reduce((clean, secret) => clean.replaceAll(secret, HIDDEN), text).replace(URL_PASSWORD, hideInUrl);
}

export function scrubWith(redact: (text: string) => string): Scrub {
  return (value) => {
    const long: string[] = [];
    function clean(_key: string, item: unknown): unknown {
      if (typeof item !== 'string') return item;
      const text = redact(storable(item));
      // A long text is spared the trip through JSON. No storable text holds the NUL that marks its place.
      return text.length > LONG_TEXT ? `\0${long.push(text) - 1}` : text;
    }
    const restore = (_key: string, item: unknown): unknown =>
      typeof item === 'string' && item.startsWith('\0') ? long[Number(item.slice(1))] : item;
    const json = JSON.stringify(value, clean);
    return JSON.parse(json, long.length > 0 ? restore : undefined);
  };
}
