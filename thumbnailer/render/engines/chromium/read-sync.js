/** Read from the origin without yielding, as WebAssembly's callbacks must. Null if it is absent. */
export function readSync(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false); // a page may wait only for text
  request.send();
  return request.status === 200 ? Uint8Array.fromBase64(request.responseText) : null;
}
