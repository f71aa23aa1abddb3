// The tab's main loop: ask the origin for a task, run a format's script, report the pixels.
// The reports are models in messages.py.

import { openCommonFonts } from "./fonts.js";
import { asFacts } from "./letters.js";
import { showPage } from "./show-page.js";

const MAX_TEXT = 3500;
const INTERNAL = {
  code: "internal",
  message: "Thumbnailer failed, through no fault of the file. The log has the cause.",
  fault: "bug",
};
// What a script's `open` returned, by handle.
const documents = new Map();
let consoleText = "";

for (const level of ["log", "info", "warn", "error"]) {
  console[level] = (...parts) => {
    if (consoleText.length < MAX_TEXT) consoleText += `${parts.join(" ").slice(0, 500)}\n`;
  };
}

const shortened = (text) => String(text).slice(0, MAX_TEXT).toWellFormed();

/** A script throws a `RenderError` for what it can explain. Anything else is our own fault. */
function errorReport(error, task) {
  const cause = error?.cause ?? error;
  const place = /\/assets\/([\w.-]{1,60}:\d+:\d+)\)?$/m.exec(cause?.stack)?.[1];
  let { code, message, fault } = error?.fault ? error : INTERNAL;
  const isOutOfMemory = /allocation failed|out of memory|cannot allocate/i.test(cause?.message);
  if (isOutOfMemory) [code, message, fault] = ["too_large", task.outOfMemoryMessage, "file"];
  return {
    code,
    message,
    fault,
    is_fatal: isOutOfMemory || cause instanceof WebAssembly.RuntimeError,
    cause: `${/^\w{0,60}/.exec(cause?.name ?? "Error")[0]} at ${place ?? "an unknown place"}`,
    detail: shortened(`${cause?.stack ?? cause}\n${consoleText}`),
  };
}

async function perform(task, bytes) {
  if (task.page) return render(task);
  if ("top" in task) return ["Scrolled", documents.get(task.handle).scrollTo(task)];
  const script = task.script && (await import(`/assets/${task.script}.js`));
  if (!task.handle) {
    await script?.load?.(task);
    return ["Loaded", {}];
  }
  if (task.opensFonts) openCommonFonts();
  documents.get(task.handle)?.close?.();
  documents.delete(task.handle);
  const opened = await (script ? script.open : showPage)(bytes, task);
  documents.set(task.handle, opened);
  return [script ? "Opened" : "WebPageShown", opened.facts, opened.payload];
}

async function render({ handle, page, size, without }) {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const facts = (await documents.get(handle).render(canvas, page, size, without)) ?? {};
  const { width, height } = canvas;
  const letters = asFacts(facts.letters ?? [], width, height);
  return [
    "Pixels",
    { ...facts, width, height, letters },
    context.getImageData(0, 0, width, height).data,
  ];
}

// This request stays open. The service learns that the tab has died when it breaks.
fetch("lifeline").catch(() => {});

// One request carries a report and brings the next task, as each costs a millisecond or two.
let report;
for (;;) {
  const response = await fetch("task", { method: "POST", body: report });
  if (!response.ok) break;
  const task = JSON.parse(response.headers.get("Task"));
  const [kind, fields, pixels = []] = await perform(task, await response.arrayBuffer()).then(
    ([kind, fields, pixels]) => [kind, { ...fields, console: shortened(consoleText) }, pixels],
    (error) => ["ErrorReport", errorReport(error, task)],
  );
  const header = new TextEncoder().encode(`${kind}\n${JSON.stringify(fields)}\n`);
  report = new Uint8Array(header.length + pixels.length);
  report.set(header);
  report.set(pixels, header.length);
  consoleText = "";
}
