// The running scores of one query. A `Map` takes several times as long for the 100,000 postings that it may read.

export type Scored = [id: number, score: number];

const bestFirst = (a: Scored, b: Scored): number => b[1] - a[1] || a[0] - b[0];

/** A hash table from ids to scores, both above zero. */
export class Scores {
  readonly #ids: Int32Array;
  readonly #scores: Float64Array;
  readonly #shift: number;

  /** For at most this many ids. */
  constructor(most: number) {
    const bits = Math.ceil(Math.log2(1.5 * most + 2));
    this.#ids = new Int32Array(2 ** bits);
    this.#scores = new Float64Array(2 ** bits);
    this.#shift = 32 - bits;
  }

  add(id: number, score: number): void {
    const ids = this.#ids;
    let slot = Math.imul(id, 0x9e3779b1) >>> this.#shift;
    while (ids[slot] !== id && ids[slot] !== 0) slot = (slot + 1) & (ids.length - 1);
    ids[slot] = id;
    (this.#scores[slot] as number) += score;
  }

  /** The best, in order, without sorting the rest. */
  best(count: number): Scored[] {
    let best: Scored[] = [];
    let floor = Number.MIN_VALUE;
    for (let slot = 0; slot < this.#ids.length; slot++) {
      const score = this.#scores[slot] as number;
      if (score < floor || best.push([this.#ids[slot] as number, score]) < 2 * count) continue;
      best = best.sort(bestFirst).slice(0, count);
      floor = best.at(-1)?.[1] ?? floor;
    }
    return best.sort(bestFirst).slice(0, count);
  }
}
