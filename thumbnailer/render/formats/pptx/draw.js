import { PptxPresentation } from "@silurus/ooxml/pptx";
import { drawPackage, fittedWidth } from "../ooxml/office.js";

export { load } from "../ooxml/office.js";

export function draw(canvas, bytes, task) {
  return drawPackage(PptxPresentation, canvas, bytes, task, async (deck) => {
    const width = fittedWidth(deck.slideWidth, deck.slideHeight, task.size);
    await deck.renderSlide(canvas, 0, { width, dpr: 1, skipMediaControls: true });
  });
}
