// The Inspect view: one cell's true values beside the learned ones.

import { learnInBackground } from "./background.js";
import { inCell, PER } from "./cell.js";
import { Chart } from "./chart.js";
import { element, find, findAs, signed, table, whole } from "./dom.js";

const HANDS_LISTED = 40;

/** @param {number} visits In one round. */
function howOften(visits) {
  if (visits > 0.5) {
    return `comes here ${visits.toFixed(1)} times a round`;
  }
  return visits > 0 ? `comes here once in ${whole(1 / visits)} rounds` : "never comes here";
}

/** @param {import("./session.js").Session} session */
export function inspectView(session) {
  const { model, settings, training } = session;
  const { learner } = training;
  const { cells } = model.tables.chart;
  const chart = new Chart(find("#inspect .chart"), model, (cell) => {
    session.set({ cell: String(cell), hand: "" });
    show();
  });
  const hand = findAs("#state", HTMLSelectElement);
  const best = model.score(model.tables.policies[1].chances);

  /** @param {number} state @param {number} visits The learned policy's, in one round. */
  function showHand(state, visits) {
    const rows = model.legal[state].map((action) => {
      const tries = learner.tries(state, action);
      const truth =
        signed(model.bestQ[model.pair(state, action)], 4) + (model.isMistake(state, action) ? "" : " (best)");
      const learned = tries ? signed(learner.value(state, action), 4) : "not tried";
      const plays = action === learner.greedy(state) ? " (plays)" : "";
      return [model.moveName(state, action), truth, learned + plays, whole(tries)];
    });
    find("#values").replaceChildren(table("", ["Move", "True value", "Learned", "Tries"], rows));
    find("#hand-met").textContent =
      `The tries were made while exploring, in ${whole(learner.rounds)} rounds (${training.label}). ` +
      `When it does not explore, the learned policy ${howOften(visits)}.`;
  }

  /** Show the cell and the hand that the settings name, or else the costliest. Returns that cell's number. */
  function show() {
    const policy = learner.policy();
    const own = model.score(policy);
    const costs = cells.map((cell) => inCell(cell, own.costs));
    const isNamed = settings.cell !== "" && Number(settings.cell) < cells.length;
    const number = isNamed ? Number(settings.cell) : costs.indexOf(Math.max(...costs));
    const cell = cells[number];
    chart.show(policy, own, (state) => learner.hasMet(state));
    chart.point(number);
    find("#cell-name").textContent = cell.name;
    find("#cell-met").textContent =
      `Counting every hand in the cell, the learned policy ${howOften(inCell(cell, own.visits))}, and the best play ` +
      `${howOften(inCell(cell, best.visits))}. The learned policy's mistakes in it cost ` +
      `${(PER * costs[number]).toFixed(2)} in ${whole(PER)} rounds.`;

    const isWrong = (/** @type {number} */ state) => model.isMistake(state, learner.greedy(state));
    const costliest = cell.states.toSorted((one, other) => own.costs[other] - own.costs[one]).slice(0, HANDS_LISTED);
    const listed = [...new Set([cell.main, ...costliest])];
    const chosen = listed.find((state) => String(state) === settings.hand) ?? cell.main;
    if (costliest[0] !== chosen && isWrong(costliest[0])) {
      find("#cell-met").append(
        ` The costliest is on ${model.tables.hands[costliest[0]]}, which you can choose as the hand.`,
      );
    }
    const words = (/** @type {number} */ state) => model.tables.hands[state] + (isWrong(state) ? " (wrong)" : "");
    hand.replaceChildren(...listed.map((state) => element("option", { value: state }, words(state))));
    hand.value = String(chosen);
    showHand(chosen, own.visits[chosen]);
    return number;
  }

  hand.onchange = () => {
    session.set({ hand: hand.value });
    show();
  };
  chart.wait();
  find("#cell-name").textContent = "Still learning";
  for (const part of ["#state", "#values", "#hand-met", "#cell-met"]) {
    find(part).replaceChildren();
  }
  // A cell that the user chose is brought into view, but not after a wait, when they may be reaching for something else.
  const isAwaited = training.isDone && settings.cell !== "";
  learnInBackground([training], (isDone) => {
    if (isDone) {
      session.pause();
      const button = chart.buttons[show()];
      if (isAwaited && (document.activeElement === document.body || document.activeElement?.closest("[hidden]"))) {
        button.focus();
        button.scrollIntoView({ block: "nearest" });
      }
    }
  });
}
