// Leaves text out of whatever an engine paints on a canvas, and notes where it would have been.

import { isAmong, measurerFor, middleOf, moved, wordsOf } from "./letters.js";

const CONTEXTS = [CanvasRenderingContext2D, OffscreenCanvasRenderingContext2D];
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/** The letters of one call of `fillText`, measured from the start of its text. */
function lettersOf(context, text, known) {
  const measure = measurerFor(context, known);
  const widthOf = (part) => context.measureText(part).width;
  const { ascent, descent } = measure("x");
  const rough = (word, left, right, followsSpace) => {
    const box = [left, -ascent, right, descent];
    return { text: word, box, ink: middleOf(box), followsSpace, isRough: true };
  };
  // Only the browser knows where it puts the words of such a text.
  if (RIGHT_TO_LEFT.test(text)) return [rough(text.trim(), 0, widthOf(text), text[0] === " ")];
  const found = [];
  for (const { word, index, letters } of wordsOf(text)) {
    let left = index && widthOf(text.slice(0, index));
    const width = widthOf(word);
    if (!letters) {
      found.push(rough(word, left, left + width, index > 0));
      continue;
    }
    const kerning = width / letters.reduce((sum, [letter]) => sum + measure(letter).width, 0);
    for (const { 0: letter, index: place } of letters) {
      const size = measure(letter);
      const box = [left, -ascent, left + size.width * kerning, descent];
      const ink = [left + size.left, size.top, left + size.right, size.bottom];
      found.push({ text: letter, box, ink, followsSpace: index > 0 && !place });
      left = box[2];
    }
  }
  return found;
}

function placed(context, [text, x, y, maxWidth = Infinity], known) {
  const { textAlign, direction } = context;
  const width = context.measureText(text).width;
  const squeeze = Math.min(1, maxWidth / width);
  const [start, end] = direction === "rtl" ? [1, 0] : [0, 1];
  const before = { left: 0, center: 0.5, right: 1, start, end }[textAlign] * width * squeeze;
  const matrix = context
    .getTransform()
    .translate(x - before, y)
    .scale(squeeze, 1);
  context.textAlign = "left";
  const letters = lettersOf(context, text, known);
  context.textAlign = textAlign;
  return moved(letters, matrix);
}

/** The matrix by which `drawImage` moves the pixels of its source. */
function copying(context, source, numbers) {
  const [left, top, width, height] =
    numbers.length === 8 ? numbers.splice(0, 4) : [0, 0, source.width, source.height];
  const [x, y, shownWidth = width, shownHeight = height] = numbers;
  const scaled = context
    .getTransform()
    .translate(x, y)
    .scale(shownWidth / width, shownHeight / height);
  return scaled.translate(-left, -top);
}

/**
 * Runs `paint`, and returns the letters that it meant for `canvas`. Each call is one run. If `paint`
 * returns `rankOf`, the runs are sorted by what that gives for their first letters.
 */
export async function paintWithoutText(canvas, without, paint) {
  const [isLeftOut, known, byCanvas] = [isAmong(without), new Map(), new Map()];
  const note = (target, letters) => {
    if (!byCanvas.has(target)) byCanvas.set(target, []);
    for (const letter of letters) byCanvas.get(target).push(letter);
  };
  let runs = 0;
  let endedInSpace = false;
  const hooks = {
    fillText(own, ...values) {
      const [run, text] = [runs++, String(values[0])];
      if (!isLeftOut(run)) return own.apply(this, values);
      if (without !== "all") return;
      const letters = placed(this, [text, ...values.slice(1)], known);
      if (letters.length && endedInSpace) letters[0].followsSpace = true;
      endedInSpace = /\s$/.test(text) && !RIGHT_TO_LEFT.test(text);
      for (const letter of letters) letter.run = run;
      note(this.canvas, letters);
    },
    // An engine may paint on a canvas of its own, and copy that to the page.
    drawImage(own, source, ...numbers) {
      own.call(this, source, ...numbers);
      if (!byCanvas.has(source) || source === this.canvas) return;
      note(this.canvas, moved(byCanvas.get(source), copying(this, source, numbers)));
    },
  };
  hooks.strokeText = hooks.fillText;
  const undo = CONTEXTS.flatMap(({ prototype }) =>
    Object.entries(hooks).map(([name, hook]) => {
      const own = prototype[name];
      prototype[name] = function (...values) {
        return hook.call(this, own, ...values);
      };
      return () => Object.assign(prototype, { [name]: own });
    }),
  );
  try {
    const { rankOf } = (await paint()) ?? {};
    const letters = [...Map.groupBy(byCanvas.get(canvas) ?? [], ({ run }) => run).values()]
      .map((run) => ({ run, rank: rankOf?.(run[0]) ?? 0 }))
      .sort((one, other) => one.rank - other.rank)
      .flatMap(({ run, rank }, index, all) => {
        // Two cells may be too close for a gap to show between them.
        if (rank !== all[index - 1]?.rank) run[0].followsSpace = true;
        return run;
      });
    return { letters, is_in_order: Boolean(rankOf) };
  } finally {
    for (const step of undo) step();
  }
}
