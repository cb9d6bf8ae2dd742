// A million domains in 8 MB: each is one 64-bit number, 44 bits of its hash and then 20 of its rank, kept sorted.
import { setImmediate } from 'node:timers/promises';

export type RankIndex = BigUint64Array;

const MOST_ROWS = 1_000_000;
const MOST_BYTES = 200_000_000;
const RANK_BITS = 20n;
const RANK_MASK = (1n << RANK_BITS) - 1n;
/** Inflated and parsed between two turns of the event loop. */
const STEP_BYTES = 16_384;
const ROW = /^\ufeff?"?(\d{1,7})"?[,;\t] ?"?([^\s",;]{1,253})/gm;

function keyOf(domain: string): bigint {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < domain.length; i++) {
    high = Math.imul(high ^ domain.charCodeAt(i), 0x01000193);
    low = Math.imul(low ^ domain.charCodeAt(i), 0x5bd1e995);
    low ^= low >>> 15;
  }
  return BigInt((high >>> 0) * 4096 + (low >>> 20)) << RANK_BITS;
}

export function rankIn(index: RankIndex, domain: string): number | undefined {
  const key = keyOf(domain);
  let [low, high] = [0, index.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((index[middle] ?? 0n) < key) low = middle + 1;
    else high = middle;
  }
  const entry = index[low];
  return entry !== undefined && (entry & ~RANK_MASK) === key ? Number(entry & RANK_MASK) : undefined;
}

type Sink = (bytes: Uint8Array, final: boolean) => void;

async function unzipInto(sink: Sink): Promise<Sink> {
  const { Unzip, UnzipInflate } = await import('fflate');
  const unzip = new Unzip((file) => {
    if (!/^(?!__MACOSX).*\.csv$/i.test(file.name)) return;
    file.ondata = (error, bytes, final) => {
      if (error) throw error;
      sink(bytes, final);
    };
    file.start();
  });
  unzip.register(UnzipInflate);
  return (bytes, final) => unzip.push(bytes, final);
}

/** Reads `rank,domain` rows, zipped or not, a little at a time. Throws when there are none. */
export async function buildIndex(chunks: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<RankIndex> {
  const index = new BigUint64Array(MOST_ROWS);
  const decoder = new TextDecoder();
  let [rows, size, unfinished] = [0, 0, ''];
  const readRows: Sink = (bytes, final) => {
    size += bytes.length;
    if (size > MOST_BYTES) throw new Error('it is larger than 200 MB');
    const text = unfinished + decoder.decode(bytes, { stream: !final });
    const whole = final ? text.length : text.lastIndexOf('\n') + 1;
    unfinished = text.slice(whole, whole + 300);
    for (const [, place, domain = ''] of text.slice(0, whole).matchAll(ROW)) {
      const rank = Number(place);
      if (rank >= 1 && rank <= MOST_ROWS && rows < MOST_ROWS)
        index[rows++] = keyOf(domain.toLowerCase()) | BigInt(rank);
    }
  };

  let sink: Sink | undefined;
  for await (const chunk of chunks) {
    sink ??= chunk[0] === 'P'.charCodeAt(0) ? await unzipInto(readRows) : readRows;
    for (let at = 0; at < chunk.length; at += STEP_BYTES) {
      sink(chunk.subarray(at, at + STEP_BYTES), false);
      await setImmediate(undefined, { signal });
    }
  }
  sink?.(new Uint8Array(), true);
  if (rows === 0) throw new Error('it holds no "rank,domain" rows');
  return (rows < MOST_ROWS ? index.slice(0, rows) : index).sort();
}
