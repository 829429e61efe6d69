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
  const { line, note } = formula(settings.method, step.updates[0].table, step.nextState === model.end);
  lines.push(element("p", { class: "formula" }, line));
  for (const { state, action, alpha, reward, follows, before, after } of step.updates) {
    const target = settings.method === "mc" ? term(reward) : `${term(reward)} + ${term(follows)}`;
    const sum = `${term(before)} + ${Number(alpha.toPrecision(3))} × [${target} − ${term(before)}] = ${signed(after, 4)}`;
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
