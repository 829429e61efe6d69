// A policy as a chart: reading a cell, changing one, and writing the whole as a file.

/** @typedef {import("./model.js").Model} Model @typedef {import("./model.js").Policy} Policy */
/** @typedef {import("./model.js").Cell} Cell */

/** The likeliest action. @param {Model} model @param {Policy} policy @param {number} state */
export function moveIn(model, policy, state) {
  const chance = (/** @type {number} */ action) => policy[model.pair(state, action)];
  return model.legal[state].reduce((best, action) => (chance(action) > chance(best) ? action : best));
}

/** A cell's move, and any other for when that is not legal. @param {Model} model @param {Policy} policy @param {Cell} cell */
export function movesOf(model, policy, cell) {
  const first = moveIn(model, policy, cell.main);
  return model.legal[cell.later].includes(first) ? [first] : [first, moveIn(model, policy, cell.later)];
}

/** All that a cell can say. @param {Model} model @param {Cell} cell */
function choicesOf(model, cell) {
  const later = model.legal[cell.later];
  return model.legal[cell.main].flatMap((first) =>
    later.includes(first) ? [[first]] : later.map((then) => [first, then]),
  );
}

/**
 * The policy with the next of a cell's choices played in all of its states.
 * @param {Model} model @param {Policy} policy @param {Cell} cell
 */
export function changed(model, policy, cell) {
  const choices = choicesOf(model, cell);
  const place = choices.map(String).indexOf(String(movesOf(model, policy, cell)));
  const moves = choices[(place + 1) % choices.length];
  const result = Float64Array.from(policy);
  for (const state of cell.states) {
    const action = moves.find((move) => model.legal[state].includes(move));
    if (action !== undefined) {
      result.fill(0, model.pair(state, 0), model.pair(state + 1, 0))[model.pair(state, action)] = 1;
    }
  }
  return result;
}

/** CSV with a row for each state that has a choice. @param {Model} model @param {Policy} policy */
export function asFile(model, policy) {
  const { fields, observations, actions, seenAs, chart } = model.tables;
  const isMixed = Array.from(policy).some((chance) => chance > 0 && chance < 1);
  const lines = [[...fields, ...(isMixed ? actions.map((name) => `p_${name}`) : ["action"])].join()];
  for (const state of chart.cells.flatMap((cell) => cell.states).filter((state) => seenAs[state] === state)) {
    const chances = actions.map((_, action) => policy[model.pair(state, action)]);
    const answer = isMixed ? chances : [actions[moveIn(model, policy, state)]];
    lines.push([...observations.map((column) => column[state]), ...answer].join());
  }
  return `${lines.join("\n")}\n`;
}
