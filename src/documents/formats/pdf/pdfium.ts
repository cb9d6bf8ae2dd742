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

const SCRATCH_BYTES = 64;

export class Pdfium {
  readonly call: Exports;
  /** For the few functions that take a string. */
  readonly wrapped: Functions;
  /** Where a function may leave a few numbers, which the next call overwrites. */
  readonly out: number;
  #view: DataView;

  private constructor(module: WrappedPdfiumModule & { pdfium: { wasmExports: unknown } }) {
    this.wrapped = module;
    this.call = module.pdfium.wasmExports as Exports;
    this.call.PDFiumExt_Init();
    this.out = this.call.malloc(SCRATCH_BYTES);
    this.#view = new DataView(this.call.memory.buffer);
  }

  static async start(): Promise<Pdfium> {
    const wasmBinary = await readFile(createRequire(import.meta.url).resolve('@embedpdf/pdfium/pdfium.wasm'));
    return new Pdfium(await init({ wasmBinary }));
  }

  /** Memory that grows leaves its old buffer empty. */
  get #memory(): DataView {
    if (this.#view.buffer.byteLength === 0) this.#view = new DataView(this.call.memory.buffer);
    return this.#view;
  }

  float(index: number): number {
    return this.#memory.getFloat32(this.out + index * 4, true);
  }

  double(index: number): number {
    return this.#memory.getFloat64(this.out + index * 8, true);
  }

  integer(index: number): number {
    return this.#memory.getUint32(this.out + index * 4, true);
  }

  /** The FS_RECTF in `out`. */
  rectangle(): Box {
    const [x1, y1, x2, y2] = [this.float(0), -this.float(1), this.float(2), -this.float(3)];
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
