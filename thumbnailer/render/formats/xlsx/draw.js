import { XlsxWorkbook } from "@silurus/ooxml/xlsx";
import { drawPackage } from "../ooxml/office.js";
import { frameContent } from "./frame.js";
import { keepNumbersTrue } from "./numbers.js";

export { load } from "../ooxml/office.js";

export function draw(canvas, bytes, task) {
  return drawPackage(XlsxWorkbook, canvas, bytes, task, async (book) => {
    const index = task.sheet ?? 0;
    const sheet = await book.getWorksheet(index);
    for (const [first, last] of task.hiddenRows ?? []) {
      for (let row = first; row <= last; row++) sheet.rowHeights[row] = 0;
    }
    const numbers = sheet.rows
      .flatMap((row) => row.cells)
      .filter((cell) => cell.value.type === "number");
    keepNumbersTrue(
      canvas.getContext("2d"),
      new Set(numbers.map((cell) => book.cellText(sheet, cell))),
    );
    const { range, width, height } = frameContent(sheet);
    await book.renderViewport(canvas, index, range, { width, height, dpr: task.size / width });
  });
}
