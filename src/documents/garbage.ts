import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** On a machine with memory to spare, V8 leaves the copies of a large request lying: hundreds of megabytes. */
export function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
}
