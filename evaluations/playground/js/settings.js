// The settings, which live in the address after its #.

/**
 * @typedef {object} Settings
 * @property {string} game
 * @property {string} view
 * @property {string} method
 * @property {string} alpha
 * @property {string} epsilon
 * @property {string} seed
 * @property {string} rounds
 * @property {string} start What the edits start from: a built-in policy's number, or "learned".
 * @property {string} learned How many rounds that had learned from.
 * @property {string} edits The cells that were clicked, in order, with dots between.
 * @property {string} cell The one that is inspected.
 */

/** @param {string} text */
const isShare = (text) => /^(\d+\.?\d*|\.\d+)(e-\d+)?$/.test(text) && Number(text) <= 1;

/** Each one's default, its test, and what it must be. @type {Record<keyof Settings, [string, (text: string) => boolean, string]>} */
const RULES = {
  game: ["", () => true, ""],
  view: ["learn", (text) => /^(learn|edit|inspect|play)$/.test(text), "learn, edit, inspect or play"],
  method: ["q-learning", (text) => /^(mc|sarsa|q-learning|double-q)$/.test(text), "one of the four"],
  alpha: [
    "1/N",
    (text) => /^1\/n$/i.test(text) || (isShare(text) && Number(text) > 0),
    "1/N, or above 0 and at most 1",
  ],
  epsilon: ["0.2", isShare, "from 0 to 1"],
  seed: ["1", (text) => /^\d{1,9}$/.test(text), "a whole number of up to nine digits"],
  rounds: ["1000000", (text) => /^10{4,7}$/.test(text), "a power of ten from 10000 to 10000000"],
  start: ["0", (text) => /^(\d{1,3}|learned)$/.test(text), "a policy's number, or learned"],
  learned: ["", (text) => /^\d{0,8}$/.test(text) && Number(text) <= 1e7, "at most 10000000"],
  edits: ["", (text) => /^[\d.]{0,9999}$/.test(text), "cells' numbers"],
  cell: ["", (text) => /^\d{0,5}$/.test(text), "a cell's number"],
};
const NAMES = /** @type {(keyof Settings)[]} */ (Object.keys(RULES));

/** What is wrong with a value, or nothing. @param {keyof Settings} name @param {string} text */
export function problemWith(name, text) {
  return RULES[name][1](text) ? "" : `${name} must be ${RULES[name][2]}, not "${text.slice(0, 40)}".`;
}

/** A setting that cannot be used is at its default, and is named among the problems. */
export function readSettings() {
  const given = new URLSearchParams(location.hash.slice(1));
  const text = (/** @type {keyof Settings} */ name) => given.get(name) ?? RULES[name][0];
  const entries = NAMES.map((name) => [name, problemWith(name, text(name)) ? RULES[name][0] : text(name)]);
  const problems = NAMES.map((name) => problemWith(name, text(name))).filter(Boolean);
  return { settings: /** @type {Settings} */ (Object.fromEntries(entries)), problems };
}

/** @param {Settings} settings */
export function writeSettings(settings) {
  const entries = NAMES.filter((name) => settings[name] !== "").map((name) => [name, settings[name]]);
  history.replaceState(null, "", `#${new URLSearchParams(entries)}`);
}

/** @param {Settings} settings @returns {import("./learner.js").Method} */
export function methodOf({ method, alpha, epsilon, seed }) {
  return { method, alpha: alpha.includes("/") ? "1/N" : Number(alpha), epsilon: Number(epsilon), seed: Number(seed) };
}
