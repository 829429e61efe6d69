// The Learn view.

import { Chart } from "./chart.js";
import { figure, find, findAs, scoreFigures, showProblem, whole } from "./dom.js";
import { plot } from "./plot.js";
import { problemWith } from "./settings.js";
import { explained } from "./update.js";

const MILLISECONDS_A_FRAME = 14;
const FIELDS = /** @type {const} */ (["method", "alpha", "epsilon", "seed", "rounds"]);

/**
 * @param {import("./session.js").Session} session @param {(cell: number) => void} inspect
 * @returns {() => void} What to call on leaving the view.
 */
export function learnView(session, inspect) {
  const { model, settings } = session;
  const form = findAs("#learner", HTMLFormElement);
  const field = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  const chart = new Chart(find("#learn .chart"), model, inspect);
  const rule = model.score(model.tables.policies[0].chances).regret;
  let frame = 0;

  function show() {
    const { learner, curve } = session.training;
    const policy = learner.policy();
    const score = model.score(policy);
    chart.show(policy, score, (state) => learner.hasMet(state));
    find("#learn-figures").replaceChildren(
      figure("Rounds", learner.rounds, whole(learner.rounds)),
      ...scoreFigures(score),
    );
    plot(find("#plot"), [curve, ...session.earlier], rule, Number(settings.rounds));
    find("#run").textContent = frame ? "Pause" : "Run";
    find("#clear").hidden = !session.earlier.length;
  }

  function pause() {
    cancelAnimationFrame(frame);
    frame = 0;
  }

  function hideUpdate() {
    find("#update").hidden = true;
    chart.point(-1);
  }

  const isFinished = () => session.training.learner.rounds >= Number(settings.rounds);

  function run() {
    session.training.advance(MILLISECONDS_A_FRAME);
    frame = isFinished() ? 0 : requestAnimationFrame(run);
    show();
  }

  function restart() {
    pause();
    hideUpdate();
    session.restart();
    show();
  }

  /** Take up what the form says. Returns whether it can be used. */
  function accept() {
    const problem = FIELDS.map((name) => problemWith(name, field(name).value.trim())).find(Boolean);
    showProblem(problem ?? "");
    if (problem) {
      return false;
    }
    const changes = FIELDS.filter((name) => field(name).value.trim() !== settings[name]);
    session.set(Object.fromEntries(changes.map((name) => [name, field(name).value.trim()])));
    if (changes.some((name) => name !== "rounds")) {
      session.set(settings.start === "learned" ? { start: "0", learned: "", edits: "" } : {});
      restart();
    }
    return true;
  }

  for (const name of FIELDS) {
    field(name).value = settings[name];
  }
  form.onchange = () => accept() && show();
  form.onsubmit = (event) => {
    event.preventDefault();
    if (frame) {
      pause();
      show();
    } else if (accept()) {
      if (isFinished()) {
        restart();
      }
      hideUpdate();
      run();
    }
  };
  find("#step").onclick = () => {
    pause();
    if (accept()) {
      const step = session.training.step();
      find("#update").replaceChildren(...explained(session.training.learner, step));
      find("#update").hidden = false;
      chart.point(model.tables.chart.cells.findIndex((cell) => cell.states.includes(step.state)));
    }
    show();
  };
  find("#restart").onclick = restart;
  find("#clear").onclick = () => {
    session.earlier = [];
    show();
  };

  hideUpdate();
  if (session.hasStarted) {
    show();
  } else {
    session.hasStarted = true;
    run();
  }
  return pause;
}
