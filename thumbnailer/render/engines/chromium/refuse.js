/** An error that gives a reason, which REFUSALS in toolkit/drawing.py or the format explains. */
export function refuse(reason, cause) {
  return Object.assign(new Error(reason, { cause }), { reason });
}
