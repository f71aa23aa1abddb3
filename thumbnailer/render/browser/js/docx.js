import { DocxDocument } from "@silurus/ooxml/docx";
import { drawPackage, fittedWidth } from "./office.js";

export function draw(canvas, bytes, task) {
  return drawPackage(DocxDocument, bytes, task, async (word) => {
    const { widthPt, heightPt } = word.pageSize(0);
    await word.renderPage(canvas, 0, { width: fittedWidth(widthPt, heightPt, task.side), dpr: 1 });
    const isOnePage = word.pageCount < 2;
    return { needsMore: task.isCut && isOnePage, shouldHaveInk: task.hasContent && isOnePage };
  });
}
