import { XlsxWorkbook } from "@silurus/ooxml/xlsx";
import { drawPackage } from "../ooxml/office.js";
import { frameContent } from "./frame.js";

export function draw(canvas, bytes, task) {
  return drawPackage(XlsxWorkbook, bytes, task, async (book) => {
    const index = task.sheet ?? 0;
    const { range, width, height } = frameContent(await book.getWorksheet(index));
    await book.renderViewport(canvas, index, range, { width, height, dpr: task.size / width });
  });
}
