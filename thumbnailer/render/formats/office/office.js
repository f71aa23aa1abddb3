// What the three Office engines share.

import { paintWithoutText } from "../../engines/chromium/canvas-text.js";
import { corrupt, RenderError } from "../../engines/chromium/errors.js";
import { LocalWorker, wasmModule } from "./workarounds/local-worker.js";

globalThis.Worker = LocalWorker;

const OPTIONAL_MODULES = {
  math: () => import("@silurus/ooxml/math"),
  threeD: () => import("@silurus/ooxml/three-d"),
  chartEx: () => import("@silurus/ooxml/chart-ex"),
  regionMap: () => import("@silurus/ooxml/region-map"),
};

const parserUrl = (task) => `${location.origin}/assets/${task.script}_parser_bg.wasm`;

/** Compile the parser, which can be done before there is a document. */
export const load = (task) => wasmModule(parserUrl(task));

/** That this engine cannot read a file does not prove the file bad: LibreOffice may manage it. */
function translated(cause) {
  if (cause instanceof RenderError) return cause;
  if (/LimitError$/.test(cause?.name)) {
    return new RenderError("too_large", "The page is too large to render.", { cause });
  }
  if (/^unsupported/.test(cause?.code)) {
    const message = "The page has content that cannot be rendered.";
    return new RenderError("unsupported", message, { fault: "engine", cause });
  }
  // The engine reports what it cannot read with plain errors. The other kinds are its own bugs.
  const isBug = cause instanceof TypeError || cause instanceof ReferenceError;
  return isBug ? cause : corrupt({ fault: "engine", cause });
}

/** Load a package with `Engine`. This and `render` fail if the engine would show an error card. */
export async function openPackage(Engine, bytes, task, renderPage) {
  const options = {
    wasmUrl: parserUrl(task),
    // The tab has nothing else to do, so a layout need not pause for it.
    sliceLayout: false,
    // The decoder has already applied our own limits.
    resourceLimits: { maxArchiveEntryBytes: null, maxTotalInflatedBytes: null },
  };
  for (const name of task.modules ?? []) options[name] = (await OPTIONAL_MODULES[name]())[name];
  let loaded;
  function requireWhole() {
    const [failure] = loaded.partFailures;
    if (failure) throw corrupt({ fault: "engine", cause: failure.message });
  }
  try {
    loaded = await Engine.load(bytes, options);
    requireWhole();
  } catch (error) {
    loaded?.destroy();
    throw translated(error);
  }
  async function render(canvas, number, size, without) {
    const paint = () => renderPage(canvas, number, size);
    try {
      const facts = without ? await paintWithoutText(canvas, without, paint) : await paint();
      requireWhole();
      return facts;
    } catch (error) {
      throw translated(error);
    }
  }
  return { loaded, render, close: () => loaded.destroy() };
}

/** The width at which a page's longer side is `size`. */
export function fittedWidth(width, height, size) {
  return Math.max(1, Math.round((size * width) / Math.max(width, height)));
}
