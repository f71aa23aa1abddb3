import { getDocument, PDFDataRangeTransport } from "pdfjs-dist/legacy/build/pdf.mjs";
import * as worker from "pdfjs-dist/legacy/build/pdf.worker.mjs";
import { refuse } from "../../engines/chromium/refuse.js";

// Parse on this thread: nothing else needs it, and closing the context stops it just the same.
globalThis.pdfjsWorker = worker;
// pdf.js draws in slices, and would wait for the screen's next frame before each.
globalThis.requestAnimationFrame = (callback) => void scheduler.postTask(callback);

const folder = (name) => `${location.origin}/assets/${name}/`;

class Ranges extends PDFDataRangeTransport {
  async requestDataRange(begin, end) {
    const response = await fetch("document", { headers: { Range: `bytes=${begin}-${end - 1}` } });
    this.onDataRange(begin, new Uint8Array(await response.arrayBuffer()));
  }
}

export async function draw(canvas, bytes, { size, length = bytes.byteLength }, readConsole) {
  const data = new Uint8Array(bytes);
  const loading = getDocument({
    ...(length > data.length ? { range: new Ranges(length, data) } : { data }),
    rangeChunkSize: 2 ** 18,
    disableAutoFetch: true,
    disableStream: true,
    // Or it finds the limit by allocating ever larger canvases.
    canvasMaxAreaInBytes: 2 ** 28,
    // Without these, scans and CJK pages come out blank with no error.
    cMapUrl: folder("cmaps"),
    iccUrl: folder("iccs"),
    standardFontDataUrl: folder("standard_fonts"),
    wasmUrl: folder("wasm"),
  });
  const pdf = await loading.promise.catch((error) => {
    const locked = error.name === "PasswordException" || /encryption/i.test(error.message);
    throw locked ? refuse("encrypted", error) : refuse("corrupt", error);
  });
  if (!pdf.numPages) throw refuse("no-pages");
  // Such a form's only page says "Please wait...".
  const { info } = pdf.numPages === 1 ? await pdf.getMetadata() : {};
  if (info?.IsXFAPresent && !info.IsAcroFormPresent) throw refuse("xfa");

  const page = await pdf.getPage(1).catch((error) => {
    throw refuse("corrupt", error);
  });
  const natural = page.getViewport({ scale: 1 });
  const viewport = page.getViewport({ scale: size / Math.max(natural.width, natural.height) });
  canvas.width = Math.max(1, Math.round(viewport.width));
  canvas.height = Math.max(1, Math.round(viewport.height));
  await page.render({ canvas, viewport }).promise;
  // pdf.js skips what it cannot read, and only says so on the console.
  const hadTrouble = /^Warning: .*(decode|Invalid|Error)/m.test(readConsole());
  return { pages: pdf.numPages, loss: hadTrouble ? { share: 0, is_damage: true } : null };
}
