// The Inspect view: one cell's true values beside the learned ones.

import { Chart, inCell, PER } from "./chart.js";
import { element, find, findAs, signed, table, whole } from "./dom.js";

const HANDS_LISTED = 40;

/** @param {number} visits In one round. */
function howOften(visits) {
  return visits > 0 ? `once in ${whole(1 / visits)} rounds` : "never";
}

/** @param {import("./session.js").Session} session */
export function inspectView(session) {
  const { model, settings } = session;
  const { cells } = model.tables.chart;
  session.learnFirst(Number(settings.rounds));
  const { learner, curve } = session.training;
  const policy = learner.policy();
  const [own, best] = [model.score(policy), model.score(model.tables.policies[1].chances)];
  const chart = new Chart(find("#inspect .chart"), model, choose);
  const hand = findAs("#state", HTMLSelectElement);

  function showHand() {
    const state = Number(hand.value);
    const rows = model.legal[state].map((action) => {
      const tries = learner.tries(state, action);
      const truth =
        signed(model.bestQ[model.pair(state, action)], 4) + (action === model.bestAction(state) ? " best" : "");
      const learned = signed(learner.value(state, action), 4) + (action === learner.greedy(state) ? " plays" : "");
      return [model.moveName(state, action), truth, tries ? learned : "not tried", whole(tries)];
    });
    find("#values").replaceChildren(
      table("", ["Move", "True value", "Learned", "Tries"], rows),
      element("p", {}, `The learner meets this very hand ${howOften(own.visits[state])}.`),
      element("p", { class: "quiet" }, `Learned by ${curve.label}, in ${whole(learner.rounds)} rounds.`),
    );
  }

  /** @param {number} number */
  function choose(number) {
    const cell = cells[number];
    session.set({ cell: String(number) });
    chart.point(number);
    find("#cell-name").textContent = cell.name;
    find("#cell-met").textContent =
      `The learned policy comes here ${howOften(inCell(cell, own.visits))}, and the best play ` +
      `${howOften(inCell(cell, best.visits))}. Its mistakes here cost ${(PER * inCell(cell, own.costs)).toFixed(2)} in ${whole(PER)} rounds.`;
    const states = cell.states.toSorted((one, other) => own.costs[other] - own.costs[one]).slice(0, HANDS_LISTED);
    const words = (/** @type {number} */ state) =>
      model.tables.hands[state] + (own.costs[state] > 1e-12 ? " (wrong)" : "");
    const listed = new Set([cell.main, ...states]);
    hand.replaceChildren(...[...listed].map((state) => element("option", { value: state }, words(state))));
    showHand();
    find("#cell-name").scrollIntoView({ block: "nearest" });
  }

  hand.onchange = showHand;
  chart.show(policy, own, (state) => learner.hasMet(state));
  const costs = cells.map((cell) => inCell(cell, own.costs));
  choose(
    settings.cell && Number(settings.cell) < cells.length ? Number(settings.cell) : costs.indexOf(Math.max(...costs)),
  );
}
