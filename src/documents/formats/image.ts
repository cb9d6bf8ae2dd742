import type { NamedDocument } from '../document.ts';
import { unreadable } from '../limits.ts';

/** An intact image that was given as a file goes to the model, and never reaches a parser. */
export function refuseImage({ name }: NamedDocument): never {
  throw unreadable(
    name,
    'unsupported-format',
    'was not transcribed. An image must be an intact PNG, JPEG, WebP or GIF, given as a file.',
  );
}
