// Leaves text out of a PDF's page, until that is closed, and lists its letters.

import { isAmong, plain, transformed } from "../../engines/chromium/letters.js";
import { bytes, c, floats, scratch } from "./pdfium.js";

const INVISIBLE = 3;
const FREE_TEXT = 3;
// A combo box, a list and a text field.
const TYPED_FIELDS = [4, 5, 6];
const EMPTY_BYTES = 2;
const FOUR_DOUBLES = [0, 8, 16, 24].map((offset) => scratch + offset);
// PDFium gives this in place of a hyphen at the end of a line.
const LINE_HYPHENS = [0x2, 0xfffe];

function boxesOf(text, index, toPixels) {
  c.FPDFText_GetCharBox(text, index, ...FOUR_DOUBLES);
  const [left, right, bottom, top] = new Float64Array(bytes().buffer, scratch, 4);
  const ink = transformed([left, top, right, bottom], toPixels);
  c.FPDFText_GetLooseCharBox(text, index, scratch);
  const box = transformed(floats(scratch, 4), toPixels);
  c.FPDFText_GetMatrix(text, index, scratch);
  const [a, b] = floats(scratch, 2);
  const { a: xx, b: xy, c: yx, d: yy } = toPixels;
  const isSideways = Math.abs(a * xy + b * yy) > Math.abs(a * xx + b * yx);
  return { box, ink, isSideways };
}

/** Each text object is one run. If all are left out, this returns their letters. */
export function leaveTextOut(page, without, matrix) {
  const toPixels = plain(matrix);
  const text = c.FPDFText_LoadPage(page);
  const [runs, letters] = [new Map(), []];
  let followsSpace = false;
  for (let index = 0, count = c.FPDFText_CountChars(text); index < count; index++) {
    const code = c.FPDFText_GetUnicode(text, index);
    const letter = LINE_HYPHENS.includes(code) ? "-" : String.fromCodePoint(code % 0x110000);
    const object = c.FPDFText_GetTextObject(text, index);
    if (!object || /\s/.test(letter)) {
      followsSpace = true;
      continue;
    }
    if (!runs.has(object)) {
      const isUnpainted = c.FPDFTextObj_GetTextRenderMode(object) === INVISIBLE;
      runs.set(object, { run: runs.size, isUnpainted });
    }
    if (without !== "all") continue;
    // The second half of a surrogate pair, or an accent, belongs to the letter before it.
    if (/^[\udc00-\udfff\p{Mn}]/u.test(letter) && letters.length) {
      letters.at(-1).text += letter;
      continue;
    }
    const boxes = boxesOf(text, index, toPixels);
    // A scanner's font has no shapes, so its letters have no ink of their own.
    if (runs.get(object).isUnpainted) boxes.ink = boxes.box;
    letters.push({ text: letter, followsSpace, ...runs.get(object), ...boxes });
    followsSpace = false;
  }
  c.FPDFText_ClosePage(text);
  const isLeftOut = isAmong(without);
  for (const [object, { run }] of runs) {
    if (isLeftOut(run)) c.FPDFTextObj_SetTextRenderMode(object, INVISIBLE);
  }
  return letters;
}

/** PDFium paints what was typed into a form or a note, but cannot say where its letters are. */
export function hasTextInAnnotations(page, form) {
  return Array.from({ length: c.FPDFPage_GetAnnotCount(page) }).some((_, index) => {
    const annotation = c.FPDFPage_GetAnnot(page, index);
    const isField = TYPED_FIELDS.includes(c.FPDFAnnot_GetFormFieldType(form, annotation));
    const isFilled = isField && c.FPDFAnnot_GetFormFieldValue(form, annotation, 0, 0) > EMPTY_BYTES;
    const isNote = c.FPDFAnnot_GetSubtype(annotation) === FREE_TEXT;
    c.FPDFPage_CloseAnnot(annotation);
    return isFilled || isNote;
  });
}
