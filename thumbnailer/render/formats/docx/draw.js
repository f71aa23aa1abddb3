import { DocxDocument } from "@silurus/ooxml/docx";
import { drawPackage, fittedWidth } from "../ooxml/office.js";
import { measureEastAsianLinesAsWord } from "./east-asian-lines.js";

export { load } from "../ooxml/office.js";

export function draw(canvas, bytes, task) {
  if (task.hasEastAsianText) measureEastAsianLinesAsWord();
  return drawPackage(DocxDocument, canvas, bytes, task, async (word) => {
    const { widthPt, heightPt } = word.pageSize(0);
    let text = "";
    await word.renderPage(canvas, 0, {
      width: fittedWidth(widthPt, heightPt, task.size),
      dpr: 1,
      defaultTextColor: task.textColour,
      onTextRun: (run) => {
        text += run.text;
      },
    });
    return { pages: word.pageCount, text: text.slice(0, task.maxText ?? 0).toWellFormed() };
  });
}
