// Renders the part of a sheet that layout.py chose for a page. Lengths are pixels at 100% zoom.

import { fitText } from "./fit.js";

const HEADINGS = { width: 50, height: 22 };
const TITLE_HEIGHT = 30;
// A line of text may be cut where a row goes on to the next page, so that page repeats this much.
const OVERLAP = 30;
const MAX_REPEATED_LETTERS = 200;

const range = ([first, stop]) =>
  Array.from({ length: Math.ceil(stop) - Math.floor(first) }, (_, at) => Math.floor(first) + at);
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** Cut each merge to the page, and repeat a short value in each piece, as its label. */
function cutMerges(sheet, tile) {
  const pieces = [];
  for (const merge of sheet.mergeCells) {
    const own = sheet.rows.find((row) => row.index === merge.top);
    const anchor = own?.cells.find((cell) => cell.col === merge.left);
    for (const [firstRow, stopRow] of [tile.headerRows, tile.rows]) {
      for (const [firstColumn, stopColumn] of [tile.headerColumns, tile.columns]) {
        const [top, left] = [
          Math.max(merge.top, Math.floor(firstRow)),
          Math.max(merge.left, firstColumn),
        ];
        const bottom = Math.min(merge.bottom, Math.ceil(stopRow) - 1);
        const right = Math.min(merge.right, stopColumn - 1);
        if (top > bottom || left > right) continue;
        pieces.push({ top, left, bottom, right });
        const isShort = (anchor?.value.text?.length ?? 0) <= MAX_REPEATED_LETTERS;
        if (!anchor || !isShort || (top === merge.top && left === merge.left)) continue;
        let row = sheet.rows.find((each) => each.index === top);
        if (!row) {
          row = { index: top, height: null, cells: [] };
          sheet.rows = [...sheet.rows, row].sort((a, b) => a.index - b.index);
        }
        const others = row.cells.filter((cell) => cell.col !== left);
        row.cells = [...others, { ...anchor, row: top, col: left }].sort((a, b) => a.col - b.col);
      }
    }
  }
  sheet.mergeCells = pieces;
}

function drawTitle(context, title, width, font) {
  context.fillStyle = "#e6efe9";
  context.fillRect(0, 0, width, TITLE_HEIGHT);
  context.fillStyle = "#1a5c38";
  context.font = `bold 16px ${font}`;
  context.fillText(title, 10, 21, width - 20);
}

/**
 * Changes the sheet to suit the page, and returns a function that renders it at a size.
 * That returns `rankOf`, for canvas-text.js.
 */
export async function prepareTile(book, index, tile) {
  const sheet = await book.getWorksheet(index);
  Object.assign(sheet.colWidths, tile.widths);
  cutMerges(sheet, tile);
  const rows = [...range(tile.headerRows), ...range(tile.rows)];
  const columns = [...range(tile.headerColumns), ...range(tile.columns)];
  const { widthOf, heightOf } = await fitText(book, sheet, tile, rows, columns);
  // The engine repeats all from the first row and column, so we fold away what precedes the header.
  for (let row = 1; row < tile.headerRows[0]; row++) sheet.rowHeights[row] = 0;
  for (let column = 1; column < tile.headerColumns[0]; column++) sheet.colWidths[column] = 0;

  const [top, bottom] = tile.rows;
  const above = Math.max(0, (top % 1) * heightOf(Math.floor(top)) - OVERLAP);
  const below = (Math.ceil(bottom) - bottom) * heightOf(Math.ceil(bottom) - 1);
  const width = HEADINGS.width + sum(columns.map(widthOf)) + 1;
  const height = HEADINGS.height + sum(rows.map(heightOf)) - above - below + 1;
  const titleHeight = tile.title ? TITLE_HEIGHT : 0;
  const pageWidth = Math.max(width, HEADINGS.width + tile.width);
  const pageHeight = Math.max(height, HEADINGS.height + tile.height) + titleHeight;

  return async (canvas, size) => {
    const scale = size / Math.max(pageWidth, pageHeight);

    const cells = new OffscreenCanvas(1, 1);
    cells.getContext("2d", { willReadFrequently: true });
    const viewport = {
      row: Math.floor(top),
      col: tile.columns[0],
      rows: Math.ceil(bottom) - Math.floor(top),
      cols: tile.columns[1] - tile.columns[0],
    };
    await book.renderViewport(cells, index, viewport, {
      width,
      height,
      dpr: scale,
      scrollOffsetY: above,
      freezeRows: Math.max(0, tile.headerRows[1] - 1),
      freezeCols: Math.max(0, tile.headerColumns[1] - 1),
    });

    canvas.width = Math.max(1, Math.round(pageWidth * scale));
    canvas.height = Math.max(1, Math.round(pageHeight * scale));
    const context = canvas.getContext("2d");
    const left = sheet.rightToLeft ? canvas.width - cells.width : 0;
    context.drawImage(cells, left, Math.round(titleHeight * scale));
    context.scale(scale, scale);
    if (tile.title) drawTitle(context, tile.title, pageWidth, '"Noto Sans", sans-serif');

    // The engine paints a table by columns, but it is read by rows.
    const tops = [0, titleHeight, titleHeight + HEADINGS.height];
    for (const row of rows) tops.push(tops.at(-1) + heightOf(row) - (row === viewport.row) * above);
    const lefts = [0, HEADINGS.width];
    for (const column of columns) lefts.push(lefts.at(-1) + widthOf(column));
    const rankOf = ({ box }) => {
      const [x, y] = [(box[0] + box[2]) / 2 / scale, (box[1] + box[3]) / 2 / scale];
      const across = sheet.rightToLeft ? pageWidth - x : x;
      const row = tops.findLastIndex((edge) => edge <= y);
      return (
        row * lefts.length +
        Math.max(
          0,
          lefts.findLastIndex((edge) => edge <= across),
        )
      );
    };
    return { rankOf };
  };
}
