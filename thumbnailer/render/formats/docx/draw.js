import { DocxDocument } from "@silurus/ooxml/docx";
import { drawPackage, fittedWidth, openPackage } from "../ooxml/office.js";
import { measureEastAsianLinesAsWord } from "./east-asian-lines.js";

export { load } from "../ooxml/office.js";

const reported = (text, task) => text.slice(0, task.maxText ?? 0).toWellFormed();

async function paintPage(word, canvas, task) {
  const index = (task.page ?? 1) - 1;
  if (index >= word.pageCount) throw new RangeError("the page is past the end");
  const { widthPt, heightPt } = word.pageSize(index);
  let text = "";
  await word.renderPage(canvas, index, {
    width: fittedWidth(widthPt, heightPt, task.size),
    dpr: 1,
    defaultTextColor: task.textColour,
    onTextRun: (run) => {
      text += run.text;
    },
  });
  return { pages: word.pageCount, text: reported(text, task) };
}

async function textOfPage(word, task) {
  const runs = await word.collectPageRuns(task.page - 1);
  return { text: reported(runs.map((run) => run.text).join(""), task) };
}

export function draw(canvas, bytes, task) {
  if (task.hasEastAsianText) measureEastAsianLinesAsWord();
  return drawPackage(DocxDocument, canvas, bytes, task, (word) => paintPage(word, canvas, task));
}

export async function open(bytes, task) {
  if (task.hasEastAsianText) measureEastAsianLinesAsWord();
  const { loaded: word, paint } = await openPackage(DocxDocument, bytes, task);
  const pagesOfMarks = Uint32Array.from(
    { length: task.marks },
    (_, mark) => (word.getBookmarkPage(`${task.markPrefix}${mark}`) ?? -1) + 1,
  );
  return {
    facts: { pages: word.pageCount },
    payload: new Uint8Array(pagesOfMarks.buffer),
    draw: (canvas, task) =>
      paint(canvas, () => (task.onlyText ? textOfPage(word, task) : paintPage(word, canvas, task))),
    close: () => word.destroy(),
  };
}
