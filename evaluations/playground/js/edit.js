// The Edit view. The policy is always where it started with the edits made in order, so undoing is forgetting one.

import { learnInBackground, stopLearning } from "./background.js";
import { readCell } from "./cell.js";
import { Chart } from "./chart.js";
import { element, find, findAs, scoreFigures, showProblem, signed, table, whole } from "./dom.js";
import { asFile, changed } from "./editing.js";
import { listOf, pairsIn, runOf } from "./settings.js";
import { labelOf } from "./training.js";

/** @typedef {import("./model.js").Policy} Policy @typedef {import("./session.js").Session} Session */

/** @param {string} start */
const isBuiltIn = (start) => /^\d+$/.test(start);
/** @param {string} edits */
const cellsIn = (edits) => edits.split(".").filter(Boolean).map(Number);

/** Call `use` with the policy that the edits start from, once it is learned. @param {Session} session @param {(policy: Policy) => void} use */
function withStart(session, use) {
  const { start } = session.settings;
  const known = isBuiltIn(start) ? session.model.tables.policies[Number(start)].chances : session.learned.get(start);
  if (known) {
    stopLearning();
    use(known);
    return;
  }
  const training = session.trainingOf(start);
  learnInBackground([training], (isDone) => {
    if (isDone) {
      const policy = training.learner.policy();
      session.learned.set(start, policy);
      use(policy);
    }
  });
}

/** @param {Session} session @param {string} start */
function nameOf({ model }, start) {
  if (isBuiltIn(start)) {
    return model.tables.policies[Number(start)].name;
  }
  return `${labelOf(runOf(start))}, after ${whole(runOf(start).rounds)} rounds`;
}

/** Fill in "Start from". A learned start stays on offer when the learner has moved on. @param {Session} session */
function showStarts(session) {
  const { model, settings } = session;
  const choice = findAs("#start", HTMLSelectElement);
  const options = model.tables.policies.map(({ name }, number) => element("option", { value: number }, name));
  options.push(element("option", { value: "learned" }, "the learned policy"));
  if (!isBuiltIn(settings.start) && settings.start !== session.run) {
    options.push(element("option", { value: settings.start }, "an earlier learned policy"));
  }
  choice.replaceChildren(...options);
  choice.value = settings.start === session.run ? "learned" : settings.start;
}

/** @param {string} name @param {string} text */
function download(name, text) {
  const link = element("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {Session} session */
export function editView(session) {
  const { model, settings } = session;
  const { cells } = model.tables.chart;
  const fits = (/** @type {string[]} */ [start, edits]) =>
    !(Number(start) >= model.tables.policies.length) && cellsIn(edits).every((cell) => cell < cells.length);
  if (![[settings.start, settings.edits], ...pairsIn(settings.undo)].every(fits)) {
    showProblem("The link's edits are for another page, so they are left out.");
    session.set({ start: "0", edits: "", undo: "" });
  }
  const chart = new Chart(find("#edit .chart"), model, edit);
  /** @type {Policy} */
  let policy = [];
  const said = (/** @type {number} */ cell) => readCell(model, policy, model.score(policy), cells[cell]).words;

  /** @param {string} news @param {number} pointed */
  function show(news, pointed) {
    const score = model.score(policy);
    const read = cells.map((cell) => ({ name: cell.name, ...readCell(model, policy, score, cell) }));
    const rows = read
      .filter(({ cost, isWrong }) => isWrong || cost > 1e-6)
      .sort((one, other) => other.cost - one.cost)
      .slice(0, 6)
      .map(({ name, words, cost, isWrong }) => [
        name,
        isWrong ? words : "wrongly on a hand not shown",
        cost.toFixed(1),
      ]);
    chart.show(policy, score);
    chart.point(pointed);
    find("#edit-figures").replaceChildren(...scoreFigures(score));
    find("#change").textContent = news;
    find("#costliest").replaceChildren(
      rows.length ? table("The costliest cells", ["Cell", "Plays", "Cost"], rows) : "No cell is wrong.",
    );
    findAs("#download", HTMLButtonElement).disabled = false;
  }

  /** @param {Partial<import("./settings.js").Settings>} changes */
  function set(changes) {
    session.set(changes);
    find("#undo").ariaDisabled = String(!settings.edits && !settings.undo);
  }

  /** Make the policy afresh from the settings. @param {() => string} news @param {number} pointed */
  function replay(news, pointed = -1) {
    chart.wait();
    find("#edit-figures").replaceChildren();
    find("#costliest").replaceChildren();
    find("#change").textContent = `Learning by ${nameOf(session, settings.start)}.`;
    findAs("#download", HTMLButtonElement).disabled = true;
    withStart(session, (start) => {
      policy = cellsIn(settings.edits).reduce((edited, cell) => changed(model, edited, cells[cell]), start);
      show(news(), pointed);
    });
  }

  /** @param {number} cell */
  function edit(cell) {
    const before = model.score(policy).value;
    set({ edits: [...cellsIn(settings.edits), cell].join(".") });
    policy = changed(model, policy, cells[cell]);
    const change = signed(model.score(policy).value - before, 6);
    show(`${cells[cell].name} is now ${said(cell)}. The value changes by ${change}.`, cell);
  }

  const startedFrom = () => `Started from ${nameOf(session, settings.start)}.`;
  const invitation = () => `${startedFrom()} Choose a cell to give it its next move.`;
  const choice = findAs("#start", HTMLSelectElement);
  choice.onchange = () => {
    const left = settings.edits ? [[settings.start, settings.edits]] : [];
    const start = choice.value === "learned" ? session.run : choice.value;
    set({ start, edits: "", undo: listOf([...pairsIn(settings.undo), ...left]) });
    replay(settings.undo ? () => `${startedFrom()} Undo brings back your earlier edits.` : invitation);
  };
  find("#undo").onclick = () => {
    const [edits, left] = [cellsIn(settings.edits), pairsIn(settings.undo)];
    const cell = edits.pop();
    if (cell !== undefined) {
      set({ edits: edits.join(".") });
      replay(() => `${cells[cell].name} is back to ${said(cell)}.`, cell);
    } else if (left.length) {
      const [start, earlier] = left.pop() ?? [];
      set({ start, edits: earlier, undo: listOf(left) });
      showStarts(session);
      replay(() => `Your earlier edits are back. ${startedFrom()}`);
    }
  };
  const file = `${model.tables.name}-chart.csv`;
  find("#download").onclick = () => download(file, asFile(model, policy));
  find("#command").textContent = `twentyone evaluate ${model.tables.name} ${file} ${model.tables.flags}`.trim();
  showStarts(session);
  set({});
  replay(invitation);
}
