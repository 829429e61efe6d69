// All that is known of the user's work on one game, as the texts that go into the address.

/**
 * @typedef {object} Settings A list has spaces between its items.
 * @property {string} method
 * @property {string} alpha
 * @property {string} epsilon
 * @property {string} seed
 * @property {string} rounds
 * @property {string} played Where the run has stopped: rounds, and any steps after a dot. Empty while it is running.
 * @property {string} pen The number of the run's colour.
 * @property {string} earlier The earlier curves: a list of runs, each after its pen and a star.
 * @property {string} start What the edits start from: a built-in policy's number, or a run.
 * @property {string} learned With the start "learned", the rounds of the current method to start from.
 * @property {string} edits The cells that were clicked, in order, with dots between.
 * @property {string} undo Edits that were left for another start: a list, each after its start and a star.
 * @property {string} cell The one that is inspected.
 * @property {string} hand The state that is inspected.
 * @property {string} deal The first round that was dealt at the card table.
 * @property {string} moves The actions there, a character each, with a dash for each new deal.
 * @property {string} hints "1" to show the moves' values there.
 *
 * @typedef {import("./learner.js").Method & {rounds: number, steps: number}} Run
 * A learner at some point of its training. Its text is its RUN_PARTS, with underscores between.
 */

const RUN_PARTS = /** @type {const} */ (["method", "alpha", "epsilon", "seed", "played"]);
const MOST_ROUNDS = 20_000_000;

/** @param {string} text */
const isShare = (text) => /^(\d+\.?\d*|\.\d+)(e-\d+)?$/.test(text) && Number(text) <= 1;
/** @param {string} text */
const isPlayed = (text) => /^(\d{1,8}(\.\d{1,3})?)?$/.test(text) && Number(text) <= MOST_ROUNDS;
/** @param {string} text */
const isPen = (text) => /^[0-4]$/.test(text);
/** @param {string} text */
const isStart = (text) => /^\d{1,3}$/.test(text) || isRun(text);
/** @param {string} text */
const isEdits = (text) => /^[\d.]*$/.test(text);

/** @param {string} text @returns {boolean} */
function isRun(text) {
  const parts = text.split("_");
  return parts.length === RUN_PARTS.length && RUN_PARTS.every((name, place) => !problemWith(name, parts[place]));
}

/** The items of a list, each split at its star. @param {string} text */
export function pairsIn(text) {
  return text ? text.split(" ").map((item) => item.split("*")) : [];
}

/** @param {(string | number)[][]} pairs */
export function listOf(pairs) {
  return pairs.map((pair) => pair.join("*")).join(" ");
}

/** Each one's default, its test, and what it must be. @type {Record<keyof Settings, [string, (text: string) => boolean, string]>} */
const RULES = {
  method: ["q-learning", (text) => /^(mc|sarsa|q-learning|double-q)$/.test(text), "one of the four"],
  alpha: [
    "1/N",
    (text) => /^1\/n$/i.test(text) || (isShare(text) && Number(text) > 0),
    "1/N, or above 0 and at most 1",
  ],
  epsilon: ["0.2", isShare, "from 0 to 1"],
  seed: ["1", (text) => /^\d{1,9}$/.test(text), "a whole number of up to nine digits"],
  rounds: ["1000000", (text) => /^10{4,7}$/.test(text), "a power of ten from 10000 to 10000000"],
  played: ["", isPlayed, `at most ${MOST_ROUNDS}`],
  pen: ["0", isPen, "from 0 to 4"],
  earlier: ["", (text) => pairsIn(text).every(([pen, run = ""]) => isPen(pen) && isRun(run)), "a list of runs"],
  start: ["0", (text) => isStart(text) || text === "learned", "a policy's number, or learned"],
  learned: ["", isPlayed, `at most ${MOST_ROUNDS}`],
  edits: ["", isEdits, "cells' numbers"],
  undo: ["", (text) => pairsIn(text).every(([start, edits]) => isStart(start) && isEdits(edits)), "a list of edits"],
  cell: ["", (text) => /^\d{0,5}$/.test(text), "a cell's number"],
  hand: ["", (text) => /^\d{0,5}$/.test(text), "a state's number"],
  deal: ["0", (text) => /^\d{1,9}$/.test(text), "a round's number"],
  moves: ["", (text) => /^[\da-z-]*$/.test(text), "actions' numbers"],
  hints: ["", (text) => /^1?$/.test(text), "1 or nothing"],
};
export const NAMES = /** @type {(keyof Settings)[]} */ (Object.keys(RULES));
export const DEFAULTS = /** @type {Settings} */ (Object.fromEntries(NAMES.map((name) => [name, RULES[name][0]])));

/** What is wrong with a value, or nothing. @param {keyof Settings} name @param {string} text */
export function problemWith(name, text) {
  return RULES[name][1](text) ? "" : `${name} must be ${RULES[name][2]}, not "${text.slice(0, 40)}".`;
}

/** The text of the run that some settings' method makes. @param {Settings} settings @param {string} played */
export function runText(settings, played) {
  return RUN_PARTS.map((name) => (name === "played" ? played : settings[name])).join("_");
}

/** @param {string} text @returns {Run} */
export function runOf(text) {
  const [method, alpha, epsilon, seed, played] = text.split("_");
  const [rounds, steps = 0] = played.split(".").map(Number);
  return {
    method,
    alpha: alpha.includes("/") ? "1/N" : Number(alpha),
    epsilon: Number(epsilon),
    seed: Number(seed),
    rounds,
    steps,
  };
}
