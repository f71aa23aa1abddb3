// Makes all the text on a sheet's page readable: wraps what would be cut off, and grows its rows.
// Only the engine knows how much room a text takes, so we have it lay each out on a spare sheet.

import { digitWidth, widthIn, withWordsBroken } from "./words.js";

const PIXELS_PER_POINT = 4 / 3;
// A row or column that is narrower than this, in pixels, is as good as hidden.
const LEAST_SIZE = 4;
const LEAST_DIGITS = 0.5;
const LEADING = 1.2;
// Excel makes no row higher than this, in pixels.
const MAX_RISE = 545;
const [PADDING, MAX_ADDED_DIGITS] = [9, 3];

function digitsOf(sheet, column) {
  if (sheet.colHidden?.[column]) return 0;
  const span = sheet.colWidthRanges?.find(({ min, max }) => min <= column && column <= max);
  // A base width leaves out the padding of a cell, and so may a default width.
  const padding = sheet.defaultColWidthIsUi ? 0.72 : 0;
  const usual = sheet.baseColWidth ? sheet.baseColWidth + 1.15 : sheet.defaultColWidth + padding;
  return sheet.colWidths[column] ?? span?.width ?? usual;
}

/** Return the box and text that the engine gives each cell, alone in a row and in so many digits. */
async function measure(book, samples) {
  const index = book.sheetCount - 1;
  const spare = await book.getWorksheet(index);
  const widths = [...new Set(samples.map(({ digits }) => digits))];
  const columns = new Map(widths.map((digits, at) => [digits, at + 1]));
  spare.colWidths = Object.fromEntries(widths.map((digits, at) => [at + 1, digits]));
  spare.defaultRowHeight = 1;
  spare.rows = samples.map(({ cell, digits }, at) => ({
    index: at + 1,
    height: null,
    cells: [{ ...cell, row: at + 1, col: columns.get(digits) }],
  }));
  const boxes = [];
  const all = { row: 1, col: 1, rows: samples.length, cols: widths.length };
  const [canvas, marks] = [new OffscreenCanvas(1, 1), []];
  // Nothing is painted. We only note where the engine writes #### for a number that does not fit.
  canvas.getContext("2d").fillText = (text, _, y) => /^#+$/.test(text) && marks.push(y);
  await book.renderViewport(canvas, index, all, {
    width: 1e7,
    height: 1e7,
    dpr: 1e-7,
    onTextRun: (run) => {
      const overflows = marks.some((y) => run.y <= y && y < run.y + run.height);
      boxes[run.row - 1] = { ...run, overflows };
    },
  });
  return boxes;
}

/** The empty cells beside this one, on its page, that its text may run on into. */
function roomToRunOn(cell, style, [first, stop], isTaken) {
  const isCentred = /^center/.test(style.alignH ?? "");
  const isFree = (column) => first <= column && column < stop && !isTaken(cell.row, column);
  let [left, right] = [cell.col, cell.col];
  if (isCentred)
    while (isFree(left - 1) && isFree(right + 1)) [left, right] = [left - 1, right + 1];
  if (style.alignH === "centerContinuous") left = cell.col;
  if (style.alignH === "right") while (isFree(left - 1)) left--;
  else if (style.alignH !== "center") while (isFree(right + 1)) right++;
  return { top: cell.row, bottom: cell.row, left, right };
}

/** The height that a turned text takes. The engine gives it no box to measure. */
function riseOf(value, turn, font) {
  if (value.type !== "text" || !turn || turn > 180) return 0;
  const degrees = turn > 90 ? turn - 90 : turn; // Over 90, it turns downwards.
  const rise = widthIn(font, value.text) * Math.sin((degrees * Math.PI) / 180);
  return Math.min(MAX_RISE, rise + font.size * PIXELS_PER_POINT);
}

function* between(first, last) {
  for (let each = first; each <= last; each++) yield each;
}

/** Return the width of each of these columns and the height of each of these rows, in pixels. */
export async function fitText(book, sheet, tile, rows, columns) {
  const { styles } = book.parsedWorkbook; // The engine has no public way to its styles.
  const styleCount = styles.cellXfs.length;
  styles.cellXfs.push(...styles.cellXfs.map((style) => ({ ...style, wrapText: true })));
  const usualFont = { name: sheet.defaultFontFamily, size: sheet.defaultFontSize ?? 11 };
  const usualDigit = digitWidth(usualFont);
  const styleOf = (cell) => styles.cellXfs[cell.styleIndex < styleCount ? cell.styleIndex : 0];
  const wrapped = (cell) => styleCount + (cell.styleIndex < styleCount ? cell.styleIndex : 0);
  const fontOf = (cell) => styles.fonts[styleOf(cell).fontId] ?? usualFont;
  const heightOf = (row) =>
    Math.round((sheet.rowHeights[row] ?? sheet.defaultRowHeight) * PIXELS_PER_POINT);
  const digitsIn = ({ left, right }) =>
    [...between(left, right)].reduce((total, column) => total + digitsOf(sheet, column), 0);

  const saved = new Map(columns.map((column) => [column, digitsOf(sheet, column)]));
  Object.assign(sheet.colWidths, Object.fromEntries(saved));
  const filled = sheet.rows
    .flatMap((row) => row.cells)
    .filter((cell) => cell.value.type !== "empty");
  const taken = new Set(filled.map((cell) => `${cell.row}:${cell.col}`));
  const merges = new Map();
  for (const merge of sheet.mergeCells) {
    for (const row of between(merge.top, merge.bottom)) {
      for (const column of heightOf(row) ? between(merge.left, merge.right) : []) {
        merges.set(`${row}:${column}`, merge);
      }
    }
    merges.set(`${merge.top}:${merge.left}`, merge);
  }
  const isTaken = (row, column) => taken.has(`${row}:${column}`) || merges.has(`${row}:${column}`);

  const [shownRows, shownColumns] = [new Set(rows), new Set(columns)];
  // A text that its neighbour only just cuts off gets a wider column, and not a second line.
  for (const cell of filled) {
    const { row, col, value } = cell;
    const isCutOff = value.type === "text" && !styleOf(cell).wrapText && isTaken(row, col + 1);
    if (!isCutOff || !shownRows.has(row) || merges.has(`${row}:${col}`)) continue;
    const own = digitsOf(sheet, col);
    if (!shownColumns.has(col) || own < LEAST_DIGITS || value.text.length > 2 * own + 4) continue;
    const needed = (widthIn(fontOf(cell), value.text) + PADDING) / usualDigit;
    if (own < needed && needed <= saved.get(col) + MAX_ADDED_DIGITS) sheet.colWidths[col] = needed;
  }

  const samples = [];
  for (const cell of filled.filter((each) => shownRows.has(each.row))) {
    const [style, merge] = [styleOf(cell), merges.get(`${cell.row}:${cell.col}`)];
    const mayWrap = cell.value.type === "text" && !style.textRotation && !style.shrinkToFit;
    if (!shownColumns.has(cell.col) || !(merge || digitsOf(sheet, cell.col))) {
      if (mayWrap) cell.styleIndex = wrapped(cell); // Otherwise its text could run onto this page.
      continue;
    }
    if (merge && (merge.top !== cell.row || merge.left !== cell.col)) continue;
    const pane = cell.col < tile.columns[0] ? tile.headerColumns : tile.columns;
    const runsOn = mayWrap && !style.wrapText && !merge;
    const own = { top: cell.row, bottom: cell.row, left: cell.col, right: cell.col };
    const room = merge ?? (runsOn ? roomToRunOn(cell, style, pane, isTaken) : own);
    const digits = digitsIn(room);
    if (digits < LEAST_DIGITS) continue;
    const value = mayWrap && withWordsBroken(cell.value, fontOf(cell), digits * usualDigit);
    const sample = mayWrap ? { ...cell, value, styleIndex: wrapped(cell) } : cell;
    samples.push({ cell: sample, digits, room, runsOn, original: cell });
  }
  const letter = { value: { type: "text", text: "i" }, styleIndex: styleCount };
  const rulers = columns.map((column) => ({ cell: letter, digits: digitsOf(sheet, column) }));
  const boxes = await measure(book, [...samples, ...rulers, { cell: letter, digits: 200 }]);
  const digit = boxes.at(-1).width / 200;
  const widths = new Map(
    columns.map((column, at) => [
      column,
      boxes[samples.length + at]?.width ?? Math.round(rulers[at].digits * digit),
    ]),
  );

  const followsText = new Set(rows.filter((row) => !(row in sheet.rowHeights)));
  for (const [at, { cell, room, runsOn, original }] of samples.entries()) {
    const box = boxes[at];
    const spanned = [...between(room.top, room.bottom)].filter(heightOf);
    const height = spanned.reduce((total, row) => total + heightOf(row), 0);
    if (!box || height < LEAST_SIZE) continue;
    if (cell.value.type === "number" && box.overflows) {
      // Excel would show these marks too, but a reader cannot widen the column.
      const digits = Math.min(30, book.cellText(sheet, cell).length) * 1.25 + 2;
      const typeSize = fontOf(cell).size / usualFont.size;
      const missing = Math.ceil(digits * typeSize - digitsIn(room));
      if (missing > 0 && digitsOf(sheet, room.left) > 0) {
        sheet.colWidths[room.left] = digitsOf(sheet, room.left) + missing;
        widths.set(room.left, widths.get(room.left) + missing * digit);
      }
    }
    const line = fontOf(original).size * PIXELS_PER_POINT * LEADING;
    const hasLines = box.height > 1.9 * line + 2;
    if (hasLines && cell !== original) {
      Object.assign(original, cell);
      if (runsOn && room.left < room.right) moveInto(sheet, original, room);
    }
    if ((hasLines || followsText.has(room.top)) && box.height > height) {
      const last = spanned.at(-1);
      sheet.rowHeights[last] = (heightOf(last) + box.height - height) / PIXELS_PER_POINT;
    }
  }
  for (const { row, col, ...cell } of filled) {
    if (!followsText.has(row) || merges.has(`${row}:${col}`)) continue;
    const rise = riseOf(cell.value, styleOf(cell).textRotation, fontOf(cell));
    if (rise > heightOf(row)) sheet.rowHeights[row] = rise / PIXELS_PER_POINT;
  }
  // With its height stated, the engine fits no row again, so we know where each one is.
  for (const { index } of sheet.rows) sheet.rowHeights[index] ??= sheet.defaultRowHeight;
  return { widthOf: (column) => widths.get(column), heightOf };
}

/** Merge the room that a text runs on into, so that it wraps there. */
function moveInto(sheet, cell, room) {
  const row = sheet.rows.find((each) => each.index === cell.row);
  row.cells = row.cells.filter((each) => each === cell || each.col !== room.left);
  cell.col = room.left;
  row.cells.sort((a, b) => a.col - b.col);
  sheet.mergeCells.push(room);
}
