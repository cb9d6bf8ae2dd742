// PDFium, compiled to WebAssembly. Its functions pass numbers: handles, and addresses in its own memory.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { init, type WrappedPdfiumModule } from '@embedpdf/pdfium';
import type { Box } from './geometry.ts';

type Functions = Omit<WrappedPdfiumModule, 'pdfium'>;
/** The bare exports. The package's wrappers would triple the cost of the calls that are made for each letter. */
type Exports = Record<keyof Functions | 'malloc' | 'free', (...values: number[]) => number> & {
  memory: { buffer: ArrayBuffer };
};

type Scratch = { floats: Float32Array; doubles: Float64Array; integers: Uint32Array };

const SCRATCH_BYTES = 64;

const scratchAt = (memory: ArrayBuffer, address: number): Scratch => ({
  floats: new Float32Array(memory, address, SCRATCH_BYTES / 4),
  doubles: new Float64Array(memory, address, SCRATCH_BYTES / 8),
  integers: new Uint32Array(memory, address, SCRATCH_BYTES / 4),
});

export class Pdfium {
  readonly call: Exports;
  /** For the few functions that take a string. */
  readonly wrapped: Functions;
  /** Where a function may leave a few numbers, which the next call overwrites. */
  readonly out: number;
  #views: Scratch;

  private constructor(module: WrappedPdfiumModule & { pdfium: { wasmExports: unknown } }) {
    this.wrapped = module;
    this.call = module.pdfium.wasmExports as Exports;
    this.call.PDFiumExt_Init();
    this.out = this.call.malloc(SCRATCH_BYTES);
    this.#views = scratchAt(this.call.memory.buffer, this.out);
  }

  static async start(): Promise<Pdfium> {
    const wasmBinary = await readFile(createRequire(import.meta.url).resolve('@embedpdf/pdfium/pdfium.wasm'));
    return new Pdfium(await init({ wasmBinary }));
  }

  /** Memory that grows leaves the views of it empty. */
  #scratch(): Scratch {
    if (this.#views.floats.length === 0) this.#views = scratchAt(this.call.memory.buffer, this.out);
    return this.#views;
  }

  float(index: number): number {
    return this.#scratch().floats[index] as number;
  }

  double(index: number): number {
    return this.#scratch().doubles[index] as number;
  }

  integer(index: number): number {
    return this.#scratch().integers[index] as number;
  }

  /** The FS_RECTF in `out`. */
  rectangle(): Box {
    const x1 = this.float(0);
    const y1 = -this.float(1);
    const x2 = this.float(2);
    const y2 = -this.float(3);
    return { left: Math.min(x1, x2), right: Math.max(x1, x2), top: Math.min(y1, y2), bottom: Math.max(y1, y2) };
  }

  bytes(address: number, length: number): Buffer {
    return Buffer.from(this.call.memory.buffer, address, length);
  }

  /** Calls a function that fills a buffer and returns the size that it needs. */
  string(fill: (address: number, size: number) => number, encoding: 'utf16le' | 'utf8' = 'utf16le'): string {
    const size = fill(0, 0);
    const address = this.call.malloc(size);
    fill(address, size);
    const text = this.bytes(address, size).toString(encoding);
    this.call.free(address);
    return text.replace(/\0$/, '');
  }

  /** Calls a function that gives red, green, blue and opacity. Null for a pattern. Lightness is 1 for white. */
  shade(get: Exports['FPDFPageObj_GetFillColor'], object: number): { lightness: number; opacity: number } | null {
    const { out } = this;
    if (!get(object, out, out + 4, out + 8, out + 12)) return null;
    return {
      lightness: Math.min(this.integer(0), this.integer(1), this.integer(2)) / 255,
      opacity: this.integer(3) / 255,
    };
  }
}
