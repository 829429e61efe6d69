// What one cell of the chart says of a policy, and whether that is wrong.

import { movesOf } from "./editing.js";

/** @typedef {import("./model.js").Model} Model @typedef {import("./model.js").Policy} Policy */
/** @typedef {import("./model.js").Cell} Cell @typedef {{action: number, move: string, chance: number}} Share */

/** Costs are given for this many rounds. */
export const PER = 10_000;
const LEAST_CHANCE_SHOWN = 0.005;

/** The sum over a cell's states. @param {Cell} cell @param {Float64Array} amounts */
export function inCell(cell, amounts) {
  return cell.states.reduce((sum, state) => sum + amounts[state], 0);
}

/** The moves that a policy makes in a state. @param {Model} model @param {Policy} policy @param {number} state */
function sharesIn(model, policy, state) {
  return model.legal[state]
    .map((action) => ({ action, move: model.moveName(state, action), chance: policy[model.pair(state, action)] }))
    .filter(({ chance }) => chance >= LEAST_CHANCE_SHOWN);
}

/**
 * A cell shows the `shares` of its main state, and perhaps the move made `otherwise`, when that is not allowed.
 * `isWrong` judges those alone, but the `cost` is that of all its states.
 * @param {Model} model @param {Policy} policy @param {import("./model.js").Score} score @param {Cell} cell
 */
export function readCell(model, policy, score, cell) {
  const shares = sharesIn(model, policy, cell.main);
  const later = movesOf(model, policy, cell)[1];
  const showsLater = later !== undefined && shares.length === 1 && sharesIn(model, policy, cell.later).length === 1;
  const otherwise = showsLater ? model.moveName(cell.later, later) : "";
  const mix = shares.map(({ move, chance }) => `${move} ${Math.round(100 * chance)}%`).join(", ");
  const words = (shares.length > 1 ? mix : shares[0].move) + (otherwise && `, or else ${otherwise}`);
  const isWrong =
    shares.some(({ action }) => model.isMistake(cell.main, action)) ||
    (showsLater && model.isMistake(cell.later, later));
  return { shares, otherwise, words, isWrong, cost: PER * inCell(cell, score.costs) };
}
