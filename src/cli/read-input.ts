import { readText } from '../operations/read-text.ts';

/** A text file, or stdin for `-`. */
export const readInput = (path: string): Promise<string> => readText(path, path === '-' ? process.stdin : undefined);
