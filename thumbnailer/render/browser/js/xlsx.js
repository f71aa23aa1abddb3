import { XlsxWorkbook } from "@silurus/ooxml/xlsx";
import { drawPackage } from "./office.js";
import { frameContent } from "./sheet-frame.js";

export function draw(canvas, bytes, task) {
  return drawPackage(XlsxWorkbook, bytes, task, async (book) => {
    const index = task.sheet ?? 0;
    const { range, width, height } = frameContent(await book.getWorksheet(index));
    await book.renderViewport(canvas, index, range, { width, height, dpr: task.side / width });
    return {};
  });
}
