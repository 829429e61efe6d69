// Seeded random numbers, so that a link repeats a demonstration.

/** @typedef {() => number} Random Gives a number from 0 up to 1. */

/**
 * A counter, scrambled by MurmurHash3's finaliser. It repeats after four billion numbers.
 * @param {number} seed
 * @returns {Random}
 */
export function seeded(seed) {
  let counter = scramble(seed + 1);
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    return (scramble(counter) >>> 0) / 2 ** 32;
  };
}

/** @param {number} bits */
function scramble(bits) {
  const once = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}
