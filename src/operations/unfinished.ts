import { hashOf } from '../domain/hash.ts';
import type { Caller } from '../domain/service.ts';

/** Work that outlives its call, kept for each caller apart. Over HTTP an MCP server lasts one request, so this lives outside it. */
export class Unfinished<Work> {
  readonly #entries = new Map<string, Work>();
  static readonly #MOST_KEPT = 200;

  #key = ({ owner }: Caller, name: unknown): string => hashOf([owner, name]);

  get(caller: Caller, name: unknown): Work | undefined {
    return this.#entries.get(this.#key(caller, name));
  }

  /** Past the limit, the oldest entry makes room. */
  keep(caller: Caller, name: unknown, work: Work): Work {
    this.#entries.set(this.#key(caller, name), work);
    const [oldest = ''] = this.#entries.keys();
    if (this.#entries.size > Unfinished.#MOST_KEPT) this.#entries.delete(oldest);
    return work;
  }

  drop(caller: Caller, name: unknown): void {
    this.#entries.delete(this.#key(caller, name));
  }
}
