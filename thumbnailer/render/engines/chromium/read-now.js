/** Read from the origin without yielding, as WebAssembly's callbacks must. Null if it is absent. */
export function readNow(url) {
  // A page may wait only for text. The origin's first byte keeps the rest from passing for a BOM.
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.overrideMimeType("text/plain; charset=x-user-defined");
  request.send();
  if (request.status !== 200) return null;
  const text = request.responseText;
  const bytes = new Uint8Array(text.length - 1);
  for (let index = 0; index < bytes.length; index++) bytes[index] = text.charCodeAt(index + 1);
  return bytes;
}
