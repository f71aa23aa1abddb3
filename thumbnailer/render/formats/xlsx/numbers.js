// The engine clips a number that is too wide for its column, and the rest reads as another number.

const PADDING = 4;
// A substitute font may be a little wider than the font that the column was made for.
const MOST_SQUEEZED = 1.25;

/** Have `context` draw these texts as Excel does: whole, with fewer decimals, or as ####. */
export function keepNumbersTrue(context, numbers) {
  let box;
  let clip;
  const { rect, clip: applyClip, fillText } = CanvasRenderingContext2D.prototype;
  const widthOf = (text) => context.measureText(text).width;

  function fitted(text, room) {
    const decimals = /^-?\d+\.(\d{3,})$/.exec(text)?.[1].length ?? 0;
    for (let places = decimals - 1; places >= 0 && widthOf(text) > room; places--) {
      const rounded = Number(text).toFixed(places);
      if (widthOf(rounded) <= room) return rounded;
    }
    if (widthOf(text) <= room * MOST_SQUEEZED) return text;
    return "#".repeat(Math.max(1, Math.floor(room / widthOf("#"))));
  }

  context.rect = (...sides) => {
    box = new DOMRect(...sides);
    rect.apply(context, sides);
  };
  context.clip = (...options) => {
    clip = box;
    applyClip.apply(context, options);
  };
  context.fillText = (text, x, y, ...rest) => {
    const isInCell = clip && x >= clip.left && x <= clip.right && y >= clip.top && y <= clip.bottom;
    const room = isInCell && numbers.has(text) && Math.max(1, clip.width - PADDING);
    if (room && widthOf(text) > room) fillText.call(context, fitted(text, room), x, y, room);
    else fillText.call(context, text, x, y, ...rest);
  };
}
