/** Returns a pseudorandom generator that is deterministic for `seed`. `below(limit)` is an integer in [0, limit). */
export function createRandom(seed) {
  const nextFraction = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const nextInteger = (limit) => Math.floor(nextFraction() * limit);
  return { fraction: nextFraction, below: nextInteger, pick: (items) => items[nextInteger(items.length)] };
}
