// The page's main loop: ask the origin for a task, run an engine, report the pixels.

import { openCommonFonts } from "./fonts.js";

const MAX_CONSOLE = 20_000;
let consoleText = "";

for (const level of ["log", "info", "warn", "error"]) {
  console[level] = (...parts) => {
    if (consoleText.length < MAX_CONSOLE) consoleText += `${parts.join(" ").slice(0, 500)}\n`;
  };
}

function refusalFor(error) {
  if (error?.refusal) return error.refusal;
  if (/allocation failed|out of memory/i.test(error?.message)) return "memory";
  return "corrupt";
}

async function perform(task, bytes) {
  const engine = await import(`/assets/${task.engine}.js`).catch((error) => {
    throw Object.assign(error, { refusal: "engine" });
  });
  if (!task.side) return [{}];
  if (task.isWarmUp) openCommonFonts();

  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const facts = await engine.draw(canvas, bytes, task, () => consoleText);
  const { width, height } = canvas;
  context.resetTransform();
  context.globalAlpha = 1;
  context.globalCompositeOperation = "destination-over";
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  return [{ ...facts, width, height }, context.getImageData(0, 0, width, height).data];
}

// The service learns of this page's death when the request breaks.
fetch("lifeline").catch(() => {});

for (;;) {
  const response = await fetch("task");
  if (!response.ok) break;
  const task = JSON.parse(response.headers.get("Task"));
  const [report, pixels = []] = await perform(task, await response.arrayBuffer()).catch((error) => [
    { refusal: refusalFor(error), detail: String(error?.stack ?? error).slice(0, 2000) },
  ]);
  const line = new TextEncoder().encode(`${JSON.stringify({ ...report, console: consoleText })}\n`);
  const body = new Uint8Array(line.length + pixels.length);
  body.set(line);
  body.set(pixels, line.length);
  consoleText = "";
  await fetch("report", { method: "POST", body });
}
