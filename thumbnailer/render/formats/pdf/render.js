import { corrupt, outOfMemory, RenderError } from "../../engines/chromium/errors.js";
import { readSync } from "../../engines/chromium/read-sync.js";
import { offerSystemFonts } from "./fonts.js";
import { bytes, c, callback, integers, scratch, state, struct } from "./pdfium.js";
import { lostShare, survey } from "./survey.js";
import { hasTextInAnnotations, leaveTextOut } from "./text.js";

const RANGE_BYTES = 2 ** 18;
const MAX_RANGES_KEPT = 64;
const [NEEDS_PASSWORD, UNKNOWN_SECURITY] = [4, 5];
const [XFA_DYNAMIC, XFA_STATIC] = [2, 3];
const WITH_ANNOTATIONS_AS_RGBA = 0x01 | 0x10;
// PDFium draws no line thinner than a pixel. If the extra ink would cover this share of the page,
// we render the page larger and reduce it.
const MAX_EXCESS_INK = 0.15;
const MAX_SIDE = 4096;
const MAX_LETTERS = 800;

offerSystemFonts();

let read;
const readCallback = callback((_, position, buffer, size) => read(position, buffer, size), "iiiii");

/** Return a `read` for a PDF that begins at `start`. `head` may be only the file's first bytes. */
function readerOf(head, start) {
  const ranges = new Map();
  function from(position) {
    if (position < head.length) return head.subarray(position);
    const first = position - (position % RANGE_BYTES);
    if (!ranges.has(first)) {
      if (ranges.size >= MAX_RANGES_KEPT) ranges.delete(ranges.keys().next().value);
      ranges.set(first, readSync(`document?start=${first}&size=${RANGE_BYTES}`));
    }
    return ranges.get(first).subarray(position - first);
  }
  return (position, buffer, size) => {
    for (let done = 0; done < size; ) {
      const piece = from(start + position + done).subarray(0, size - done);
      if (!piece.length) return 0;
      bytes().set(piece, buffer + done);
      done += piece.length;
    }
    return 1;
  };
}

function load(length) {
  const pdf = c.FPDF_LoadCustomDocument(struct(length, readCallback, 0), 0);
  if (pdf) return pdf;
  const isLocked = [NEEDS_PASSWORD, UNKNOWN_SECURITY].includes(c.FPDF_GetLastError());
  throw isLocked ? new RenderError("encrypted", "The file is protected by a password.") : corrupt();
}

/**
 * Return the matrix from the page's own coordinates to pixels, allowing for rotation and cropping.
 */
function pageToPixels(page, width, height) {
  const [span, fine] = [1000, 100];
  const [origin, across, up] = [
    [0, 0],
    [span, 0],
    [0, span],
  ].map((point) => {
    c.FPDF_PageToDevice(page, 0, 0, width * fine, height * fine, 0, ...point, scratch, scratch + 4);
    return [...integers(scratch, 2)].map((value) => (value | 0) / fine);
  });
  const step = (to) => to.map((value, axis) => (value - origin[axis]) / span);
  return new DOMMatrix([...step(across), ...step(up), ...origin]);
}

/** Render the page at `zoom` times its `full` size, and reduce its top left onto `canvas`. */
function paint(canvas, page, form, full, zoom, withoutPaper) {
  const [width, height] = [canvas.width * zoom, canvas.height * zoom];
  const bitmap = c.FPDFBitmap_Create(width, height, 1);
  if (!bitmap) throw outOfMemory();
  // Blend modes must not mix with the paper, so a page with transparency gets its paper afterwards.
  const paper = withoutPaper || c.FPDFPage_HasTransparency(page) ? 0x00ffffff : 0xffffffff;
  c.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, paper);
  const placement = [0, 0, full.width * zoom, full.height * zoom, 0, WITH_ANNOTATIONS_AS_RGBA];
  c.FPDF_RenderPageBitmap(bitmap, page, ...placement);
  c.FPDF_FFLDraw(form, bitmap, page, ...placement);
  const buffer = c.FPDFBitmap_GetBuffer(bitmap) >>> 0;
  const pixels = new Uint8ClampedArray(bytes().buffer, buffer, width * height * 4);
  const context = canvas.getContext("2d");
  const image = new ImageData(pixels, width, height);
  if (zoom === 1) {
    context.putImageData(image, 0, 0);
  } else {
    const large = new OffscreenCanvas(width, height);
    large.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
    context.imageSmoothingQuality = "high";
    context.drawImage(large, 0, 0, canvas.width, canvas.height);
  }
  c.FPDFBitmap_Destroy(bitmap);
}

function firstWords(page) {
  const text = c.FPDFText_LoadPage(page);
  const buffer = c.malloc(2 * MAX_LETTERS + 2);
  const count = c.FPDFText_GetText(text, 0, MAX_LETTERS, buffer);
  c.FPDFText_ClosePage(text);
  return new TextDecoder("utf-16le").decode(bytes().slice(buffer, buffer + 2 * count));
}

/**
 * A dynamic XFA form is laid out by the reader, and its own pages usually say "Please wait...". In
 * every language, they go on to name Adobe's reader.
 */
function isWaitingPage(pdf, form, pages) {
  const formType = c.FPDF_GetFormType(pdf);
  if (formType !== XFA_DYNAMIC && formType !== XFA_STATIC) return false;
  return withPage(pdf, form, 0, (page) => {
    if (formType === XFA_STATIC && c.FPDFPage_GetAnnotCount(page) > 0) return false;
    return pages === 1 || /Adobe.{0,20}(Reader|Acrobat)|adobe\.com/is.test(firstWords(page));
  });
}

function withPage(pdf, form, index, use) {
  const page = c.FPDF_LoadPage(pdf, index);
  if (!page) throw corrupt();
  c.FORM_OnAfterLoadPage(page, form);
  const result = use(page);
  c.FORM_OnBeforeClosePage(page, form);
  c.FPDF_ClosePage(page);
  return result;
}

function renderPage(canvas, page, form, task) {
  const sides = [c.FPDF_GetPageWidthF(page), c.FPDF_GetPageHeightF(page)];
  const [short, long] = [Math.min(...sides), Math.max(...sides)];
  const shown = task.maxRatio && long > short * task.maxRatio ? short * task.startRatio : long;
  const [width, height] = sides.map((side) => Math.max(1, Math.round((side * task.size) / shown)));
  canvas.width = Math.min(width, task.size);
  canvas.height = Math.min(height, task.size);

  const toPixels = pageToPixels(page, width, height);
  const { images, excessInk } = survey(page, toPixels);
  const letters = task.without && leaveTextOut(page, task.without, toPixels);
  const isDense = excessInk > MAX_EXCESS_INK * width * height;
  const zoom = isDense ? Math.max(1, Math.floor(MAX_SIDE / task.size)) : 1;
  paint(canvas, page, form, { width, height }, zoom, task.withoutPaper);
  if (letters) return { letters, has_unlisted_text: hasTextInAnnotations(page, form) };
  const drawn = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const share = lostShare(images, page, drawn);
  if (share && state.ranOutOfMemory) throw outOfMemory();
  const losses = share ? [{ share, reason: "damage" }] : [];
  return { losses, text: task.wantsText ? firstWords(page) : "" };
}

export function open(head, task) {
  const { start = 0, length = head.byteLength } = task;
  const reader = readerOf(new Uint8Array(head), start);
  /** Several PDFs may be open, and PDFium has one callback for reading them all. */
  function inPdfium(work) {
    read = reader;
    try {
      return work();
    } catch (error) {
      throw state.ranOutOfMemory ? outOfMemory() : error;
    }
  }
  return inPdfium(() => {
    const pdf = load(length - start);
    const pages = c.FPDF_GetPageCount(pdf);
    if (pages < 1) throw new RenderError("empty", "The document has no pages.");
    const facts = { pages, has_attachments: c.FPDFDoc_GetAttachmentCount(pdf) > 0 };
    const form = c.PDFiumExt_InitFormFillEnvironment(pdf, c.PDFiumExt_OpenFormFillInfo());
    if (isWaitingPage(pdf, form, pages)) {
      throw new RenderError("unsupported", "Dynamic XFA forms are not supported.");
    }
    return {
      facts,
      render: (canvas, number, size, without) =>
        inPdfium(() =>
          withPage(pdf, form, number - 1, (page) =>
            renderPage(canvas, page, form, { ...task, size, without }),
          ),
        ),
      close() {
        c.PDFiumExt_ExitFormFillEnvironment(form);
        c.FPDF_CloseDocument(pdf);
      },
    };
  });
}
