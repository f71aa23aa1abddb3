// Gives PDFium an installed font in place of each font that a file names but does not embed.
import { readSync } from "../../engines/chromium/read-sync.js";
import { bytes, c, callback, struct, textAt } from "./pdfium.js";

// The keys are Windows' numbers for character sets.
const SCRIPTS = {
  128: "CJK JP",
  129: "CJK KR",
  134: "CJK SC",
  136: "CJK TC",
  177: "Hebrew",
  178: "Arabic",
  222: "Thai",
};
const SYMBOL = 2;
const FIXED_PITCH = 0x1;
const SERIF = 0x10;

function familyFor(name, charset, pitch) {
  const hasSerifs = /times|roman|georgia|garamond|song|ming|mincho|batang|simsun/i.test(name);
  const isSerif = hasSerifs || (pitch & SERIF && !/helvetica|arial|sans|gothic|hei/i.test(name));
  if (charset in SCRIPTS) return `Noto ${isSerif ? "Serif" : "Sans"} ${SCRIPTS[charset]}`;
  if (charset === SYMBOL || /symbol|dingbats|wingdings/i.test(name)) return null;
  if (/calibri/i.test(name)) return "Carlito";
  if (/cambria/i.test(name)) return "Caladea";
  if (pitch & FIXED_PITCH || /courier|mono|consol/i.test(name)) return "Liberation Mono";
  return isSerif ? "Liberation Serif" : "Liberation Sans";
}

// A font's handle is its index in this list, counted from 1.
const fonts = [];

function mapFont(_, weight, isItalic, charset, pitch, namePointer) {
  const name = textAt(namePointer);
  const family = familyFor(name, charset, pitch);
  if (!family) return 0;
  const bold = weight > 500 || /bold|black|heavy/i.test(name) ? ":bold" : "";
  const italic = isItalic || /italic|oblique/i.test(name) ? ":italic" : "";
  const pattern = family + bold + italic;
  if (!fonts.some((font) => font.pattern === pattern)) {
    const file = readSync(`/fonts/${pattern}`);
    if (!file) return 0;
    fonts.push({ pattern, file });
  }
  return fonts.findIndex((font) => font.pattern === pattern) + 1;
}

function copyOut(source, buffer, size) {
  if (buffer && size >= source.length) bytes().set(source, buffer);
  return source.length;
}

export function offerSystemFonts() {
  const font = (handle) => fonts[handle - 1];
  const getData = (_, handle, table, buffer, size) =>
    table ? 0 : copyOut(font(handle).file, buffer, size);
  const getName = (_, handle, buffer, size) =>
    copyOut(new TextEncoder().encode(`${font(handle).pattern}\0`), buffer, size);
  // These are the fields of PDFium's FPDF_SYSFONTINFO, in order.
  const info = {
    version: 1,
    Release: 0,
    EnumFonts: 0,
    MapFont: callback(mapFont, "iiiiiiii"),
    GetFont: 0,
    GetFontData: callback(getData, "iiiiii"),
    GetFaceName: callback(getName, "iiiii"),
    GetFontCharset: 0,
    DeleteFont: 0,
  };
  c.FPDF_SetSystemFontInfo(struct(...Object.values(info)));
}
