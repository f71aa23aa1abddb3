// How the views put documents and numbers into words.

export const STATE_NAMES = {
  pending: "Not queued yet",
  queued: "Queued",
  processing: "Rendering…",
  ready: "Ready",
  failed: "Failed",
};

export const count = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export function pagesOf({ format, thumbnail }) {
  const noun = format === "pptx" || format === "ppt" ? "slide" : "page";
  return thumbnail?.pages ? count(thumbnail.pages, noun) : "";
}

export const fullDate = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "long", timeStyle: "medium" });

/** The time for today, else the day. */
export function shortDate(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}
