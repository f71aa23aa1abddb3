// Inspects a page's objects, for facts that PDFium does not report by itself.
import { c, floats, integers, scratch, textAt } from "./pdfium.js";

const [PATH, IMAGE, FORM] = [2, 3, 5];
const MAX_OBJECTS = 20_000;
const MAX_CHECKED_PIXELS = 50e6;
const IDENTITY = new DOMMatrix();

/** The box of an object, in the coordinates that `matrix` leads to. */
function boxOf(object, matrix) {
  c.FPDFPageObj_GetBounds(object, scratch, scratch + 4, scratch + 8, scratch + 12);
  const [x0, y0, x1, y1] = floats(scratch, 4);
  const [p, q] = [matrix.transformPoint({ x: x0, y: y0 }), matrix.transformPoint({ x: x1, y: y1 })];
  return new DOMRect(p.x, p.y, q.x - p.x, q.y - p.y);
}

function matrixOf(object) {
  return c.FPDFPageObj_GetMatrix(object, scratch)
    ? new DOMMatrix([...floats(scratch, 6)])
    : IDENTITY;
}

/** About how many pixels a path gains by being drawn at least one pixel wide. */
function excessInk(path, matrix) {
  const { width, height } = boxOf(path, matrix);
  const length = Math.hypot(width, height) * Math.max(1, c.FPDFPath_CountSegments(path) / 4);
  c.FPDFPath_GetDrawMode(path, scratch, scratch + 4);
  if (!integers(scratch, 2)[1])
    return Math.min(Math.abs(width), Math.abs(height)) < 0.5 ? length : 0;
  const { a, b } = matrix.multiply(matrixOf(path));
  c.FPDFPageObj_GetStrokeWidth(path, scratch);
  return floats(scratch, 1)[0] * Math.hypot(a, b) < 0.5 ? length : 0;
}

/** The page's images with their boxes, and its hairlines' excess ink, in pixels. */
export function survey(page, toPixels) {
  const found = { images: [], excessInk: 0 };
  let seen = 0;
  function visit(count, objectAt, matrix) {
    for (let index = 0; index < count && seen++ < MAX_OBJECTS; index++) {
      const object = objectAt(index);
      const type = c.FPDFPageObj_GetType(object);
      if (type === IMAGE) found.images.push({ object, box: boxOf(object, matrix) });
      if (type === PATH) found.excessInk += excessInk(object, matrix);
      if (type === FORM) {
        const inside = (at) => c.FPDFFormObj_GetObject(object, at);
        visit(c.FPDFFormObj_CountObjects(object), inside, matrix.multiply(matrixOf(object)));
      }
    }
  }
  visit(c.FPDFPage_CountObjects(page), (at) => c.FPDFPage_GetObject(page, at), toPixels);
  if (seen > MAX_OBJECTS) found.excessInk = Infinity;
  return found;
}

/** Whether nine tenths of a box have one colour, going by a sample. */
function isPlain({ data, width }, box) {
  const [pixels, counts, steps] = [new Uint32Array(data.buffer), new Map(), 24];
  for (let sample = 0; sample < steps ** 2; sample++) {
    const x = Math.floor(box.x + (box.width * ((sample % steps) + 0.5)) / steps);
    const y = Math.floor(box.y + (box.height * (Math.floor(sample / steps) + 0.5)) / steps);
    counts.set(pixels[y * width + x], (counts.get(pixels[y * width + x]) ?? 0) + 1);
  }
  return Math.max(...counts.values()) > 0.9 * steps ** 2;
}

function failsToDecode(image, page, looksLost) {
  const last = c.FPDFImageObj_GetImageFilterCount(image) - 1;
  const filter = c.FPDFImageObj_GetImageFilter(image, last, scratch, 64) ? textAt(scratch, 64) : "";
  // These formats are decoded whole or not at all, which is too slow to repeat for every picture.
  const isAllOrNothing = /JPX|JBIG2/.test(filter);
  if (isAllOrNothing && !looksLost()) return false;
  c.FPDFImageObj_GetImageMetadata(image, page, scratch);
  const [width, height, , , bits] = integers(scratch, 5);
  if (!bits) return true;
  if (/DCT|CCITT|CCF/.test(filter) || width * height > MAX_CHECKED_PIXELS || !looksLost())
    return false;
  if (!isAllOrNothing) return c.FPDFImageObj_GetImageDataDecoded(image, 0, 0) * 8 < width * height;
  const bitmap = c.FPDFImageObj_GetBitmap(image);
  c.FPDFBitmap_Destroy(bitmap);
  return !bitmap;
}

/** How much of the drawn page belongs to images that could not be decoded. */
export function lostShare(images, page, drawn) {
  let lost = 0;
  for (const { object, box } of images) {
    const [x, y] = [Math.max(0, box.left), Math.max(0, box.top)];
    const width = Math.min(drawn.width, box.right) - x;
    const height = Math.min(drawn.height, box.bottom) - y;
    const looksLost = () => isPlain(drawn, { x, y, width, height });
    if (width >= 2 && height >= 2 && failsToDecode(object, page, looksLost)) lost += width * height;
  }
  return Math.min(1, lost / (drawn.width * drawn.height));
}
