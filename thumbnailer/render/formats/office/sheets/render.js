import { XlsxWorkbook } from "@silurus/ooxml/xlsx";
import { openPackage } from "../office.js";
import { frameContent } from "./frame.js";
import { prepareTile } from "./page.js";

export { load } from "../office.js";

export async function open(bytes, task) {
  const { loaded: book, ...document } = await openPackage(XlsxWorkbook, bytes, task, render);
  let renderTile;

  async function render(canvas, _, size) {
    const index = task.sheet ?? 0;
    const sheet = await book.getWorksheet(index);
    for (const [first, last] of task.hiddenRows ?? []) {
      for (let row = first; row <= last; row++) sheet.rowHeights[row] = 0;
    }
    if (task.tile) {
      renderTile ??= await prepareTile(book, index, task.tile);
      return renderTile(canvas, size);
    }
    const { range, width, height } = frameContent(sheet);
    await book.renderViewport(canvas, index, range, { width, height, dpr: size / width });
  }

  return document;
}
