// Gives lines of East Asian text the height that they have in Word. When such a font is missing, the
// engine measures the next one in its list, which may be an Arabic font with far taller lines.

// Word sets each of these on lines of just under 1.3 times its size.
const FAMILIES = [
  /^(N?Sim(Sun|Hei)|FangSong|KaiTi|ST(Song|Zhongsong|Fangsong|Kaiti)|LiSu|YouYuan)/,
  /^(华文)?(新?宋体|中宋|仿宋|楷体|黑体|隶书|幼圆)/,
  /^(P?MingLiU|DFKai|新?細明體|標楷體)/,
  /^(MS P?(Mincho|Gothic)|ＭＳ Ｐ?(明朝|ゴシック))/,
  /^(Batang|Gungsuh|Gulim|Dotum|바탕|궁서|굴림|돋움)/,
];
const LINE = { fontBoundingBoxAscent: 1.008, fontBoundingBoxDescent: 0.289 };
const SIZE_AND_FAMILY = /([\d.]+)px\s+"?([^",]+)/;

const sizes = new Map();
let isInstalled = false;

/** The size of a font of one of these families, or 0 for any other. */
function sizeOf(font) {
  if (!sizes.has(font)) {
    const [, size, family = ""] = SIZE_AND_FAMILY.exec(font) ?? [];
    sizes.set(font, FAMILIES.some((pattern) => pattern.test(family)) ? Number(size) : 0);
  }
  return sizes.get(font);
}

export function measureEastAsianLinesAsWord() {
  if (isInstalled) return;
  isInstalled = true;
  for (const { prototype } of [CanvasRenderingContext2D, OffscreenCanvasRenderingContext2D]) {
    const { measureText } = prototype;
    prototype.measureText = function (text) {
      const metrics = measureText.call(this, text);
      const size = sizeOf(this.font);
      for (const [name, share] of size ? Object.entries(LINE) : []) {
        Object.defineProperty(metrics, name, { value: share * size });
      }
      return metrics;
    };
  }
}
