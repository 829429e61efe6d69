// The Learn view.

import { learnInBackground } from "./background.js";
import { Chart } from "./chart.js";
import { figure, find, findAs, scoreFigures, showProblem, whole } from "./dom.js";
import { plot } from "./plot.js";
import { problemWith } from "./settings.js";
import { explained } from "./update.js";

const FIELDS = /** @type {const} */ (["method", "alpha", "epsilon", "seed", "rounds"]);

/** @param {import("./session.js").Session} session @param {(cell: number) => void} inspect */
export function learnView(session, inspect) {
  const { model, settings } = session;
  const form = findAs("#learner", HTMLFormElement);
  const field = (/** @type {string} */ name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  const chart = new Chart(find("#learn .chart"), model, inspect);
  const rule = model.score(model.tables.policies[0].chances).regret;

  function show() {
    const { learner, isDone } = session.training;
    if (isDone && !settings.played) {
      session.pause();
    }
    const policy = learner.policy();
    const score = model.score(policy);
    chart.show(policy, score, (state) => learner.hasMet(state));
    find("#learn-figures").replaceChildren(
      figure("Rounds", learner.rounds, whole(learner.rounds)),
      ...scoreFigures(score),
    );
    plot(find("#plot"), session, rule);
    find("#run").textContent = isDone ? "Run" : "Pause";
    find("#clear").ariaDisabled = String(!settings.earlier);
  }

  /** Bring the curves to where the settings say. Those of a link are learned again, since it holds no results. */
  function update() {
    const trainings = session.curves().map(({ training }) => training);
    learnInBackground(trainings.reverse(), show, settings.played ? undefined : session.training);
  }

  function hideStep() {
    find("#update").hidden = true;
    chart.point(-1);
  }

  /** Take up what the form says. Returns whether it can be used. */
  function accept() {
    const texts = Object.fromEntries(FIELDS.map((name) => [name, field(name).value.trim()]));
    const problems = FIELDS.map((name) => problemWith(name, texts[name]));
    FIELDS.forEach((name, place) => {
      field(name).ariaInvalid = String(problems[place] !== "");
    });
    showProblem(problems.join(" ").trim());
    if (problems.some(Boolean)) {
      return false;
    }
    if (FIELDS.some((name) => name !== "rounds" && texts[name] !== settings[name])) {
      hideStep();
      session.changeMethod(texts);
    } else {
      session.set(texts);
    }
    return true;
  }

  form.onchange = () => {
    accept();
    update();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!session.training.isDone) {
      session.pause();
    } else if (accept()) {
      if (session.training.learner.rounds >= Number(settings.rounds)) {
        session.restart();
      }
      hideStep();
      session.set({ played: "" });
    }
    update();
  };
  find("#step").onclick = () => {
    if (accept()) {
      const step = session.training.step();
      find("#update").replaceChildren(...explained(session.training.learner, step));
      find("#update").hidden = false;
      chart.point(model.tables.chart.cells.findIndex((cell) => cell.states.includes(step.state)));
    }
    session.pause();
    update();
  };
  find("#restart").onclick = () => {
    hideStep();
    session.restart();
    update();
  };
  find("#clear").onclick = () => {
    session.set({ earlier: "" });
    update();
  };

  for (const name of FIELDS) {
    field(name).value = settings[name];
    field(name).ariaInvalid = null;
  }
  hideStep();
  update();
}
