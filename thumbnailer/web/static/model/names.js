// A document's name, as it is safe to show.

/** With U+202E in it, a name that ends in `gnp.exe` would look as if it ended in `exe.png`. */
export const nameOf = ({ name, id }) => (name || id).replace(/\p{Bidi_Control}/gu, "");
