// One step of learning in words, with its numbers put into the book's formula.

import { element, signed } from "./dom.js";

/** @param {string} method @param {number} table @param {boolean} isOver */
function formula(method, table, isOver) {
  const [own, other] = method === "double-q" ? [`Q${table + 1}`, `Q${2 - table}`] : ["Q", "Q"];
  /** @type {Record<string, string>} */
  const targets = {
    mc: "G",
    sarsa: "R + γ Q(S′, A′)",
    "q-learning": "R + γ maxₐ Q(S′, a)",
    "double-q": `R + γ ${other}(S′, argmaxₐ ${own}(S′, a))`,
  };
  const note =
    method === "mc"
      ? "G is the sum of the rewards from that step on."
      : `γ is 1${isOver ? ", and every value is 0 once the round is over" : ""}.`;
  return { line: `${own}(S, A) ← ${own}(S, A) + α [${targets[method]} − ${own}(S, A)]`, note };
}

/** @param {number} value */
function term(value) {
  const digits = Math.abs(value).toFixed(4);
  return value < 0 ? `(−${digits})` : digits;
}

/**
 * Which action's estimate was taken as the value of the next state.
 * @param {string} method @param {number} table @param {string} move
 */
function nextActionInWords(method, table, move) {
  if (method === "sarsa") {
    return `A′ is ${move}, the move that it will make next.`;
  }
  if (method === "double-q") {
    return `The argmax by Q${table + 1} is ${move}, and Q${2 - table} gives its value.`;
  }
  return `The max is that of ${move}.`;
}

/** @param {import("./learner.js").Learner} learner @param {import("./learner.js").Step} step */
export function explained({ model, settings }, step) {
  const { hands } = model.tables;
  const why = step.explored ? "a random try" : model.legal[step.state].length > 1 ? "its best guess" : "its only move";
  const lines = [
    element(
      "p",
      {},
      "S: ",
      element("b", {}, hands[step.state]),
      ". A: ",
      element("b", {}, model.moveName(step.state, step.action)),
      ` (${why}).`,
    ),
    element(
      "p",
      {},
      "R: ",
      element("b", {}, signed(step.reward, 1)),
      ". S′: ",
      element("b", {}, hands[step.nextState]),
      ".",
    ),
  ];
  if (!step.updates.length) {
    return [...lines, element("p", {}, "Monte Carlo learns nothing until the round is over.")];
  }
  const [{ table, nextAction }, isOver] = [step.updates[0], step.nextState === model.end];
  if (!isOver) {
    const move = model.moveName(step.nextState, nextAction);
    lines.push(element("p", { class: "next" }, nextActionInWords(settings.method, table, move)));
  }
  const { line, note } = formula(settings.method, table, isOver);
  lines.push(element("p", { class: "formula" }, line));
  for (const { state, action, visits, reward, follows, before, after } of step.updates) {
    const target = settings.method === "mc" ? term(reward) : `${term(reward)} + ${term(follows)}`;
    const alpha = settings.alpha === "1/N" ? `1/${visits}` : settings.alpha;
    const sum = `${term(before)} + ${alpha} × [${target} − ${term(before)}] = ${signed(after, 4)}`;
    const which = step.updates.length > 1 ? `${hands[state]}, ${model.moveName(state, action)}: ` : "";
    lines.push(element("p", { class: "formula numbers" }, which, element("b", {}, sum)));
  }
  const truth = model.bestQ[model.pair(step.state, step.action)];
  return [
    ...lines,
    element(
      "p",
      { class: "quiet" },
      `${note} With the best play after it, this move is truly worth ${signed(truth, 4)}.`,
    ),
  ];
}
