// PDFium as WebAssembly, and the few helpers that calling C from here takes.
import { init } from "@embedpdf/pdfium";

export const state = { ranOutOfMemory: false };

const { pdfium: runtime } = await init({
  locateFile: (name) => `/assets/${name}`,
  printErr(line) {
    state.ranOutOfMemory ||= /grow heap|enlarge memory/i.test(line);
    console.warn(line);
  },
});

/** PDFium's functions by their C names. Pointers are numbers. */
export const c = runtime.wasmExports;
export const callback = runtime.addFunction;
export const textAt = runtime.UTF8ToString;
// These views are replaced whenever the memory grows, so they must not be kept.
export const bytes = () => runtime.HEAPU8;
export const integers = (pointer, count) => new Uint32Array(bytes().buffer, pointer, count);
export const floats = (pointer, count) => new Float32Array(bytes().buffer, pointer, count);

/** A C struct whose fields are all 32-bit integers or pointers. It is never freed. */
export function struct(...fields) {
  const pointer = c.malloc(4 * fields.length);
  integers(pointer, fields.length).set(fields);
  return pointer;
}

/** Memory for the values that a function returns through its arguments. */
export const scratch = c.malloc(256);

c.FPDF_InitLibrary();
