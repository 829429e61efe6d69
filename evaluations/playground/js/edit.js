// The Edit view. The policy is always where it started with the edits made in order, so undoing is forgetting one.

import { Chart, inCell, PER } from "./chart.js";
import { element, find, findAs, scoreFigures, showProblem, signed, table } from "./dom.js";
import { asFile, changed, movesOf } from "./editing.js";
import { methodOf } from "./settings.js";
import { Training } from "./training.js";

/** @param {import("./session.js").Session} session @returns {import("./model.js").Policy} */
function startingPolicy(session) {
  const { model, settings } = session;
  if (settings.start !== "learned") {
    return model.tables.policies[Number(settings.start)].chances;
  }
  const rounds = Number(settings.learned || settings.rounds);
  session.learnFirst(rounds);
  const isThere = session.training.learner.rounds === rounds && !session.training.learner.episode.length;
  const training = isThere ? session.training : new Training(model, methodOf(settings));
  training.runTo(rounds);
  return training.learner.policy();
}

/** @param {string} name @param {string} text */
function download(name, text) {
  const link = element("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {import("./session.js").Session} session */
export function editView(session) {
  const { model, settings } = session;
  const { cells } = model.tables.chart;
  let edits = settings.edits.split(".").filter(Boolean).map(Number);
  if (edits.some((cell) => cell >= cells.length) || Number(settings.start) >= model.tables.policies.length) {
    showProblem("The link's edits are for another page, so they are left out.");
    edits = [];
    session.set({ start: "0" });
  }
  let start = startingPolicy(session);
  const replayed = () => edits.reduce((policy, cell) => changed(model, policy, cells[cell]), start);
  let policy = replayed();
  const chart = new Chart(find("#edit .chart"), model, edit);
  const said = (/** @type {import("./model.js").Cell} */ cell) =>
    movesOf(model, policy, cell)
      .map((move) => model.moveName(cell.main, move))
      .join(", or else ");

  /** @param {string} news */
  function show(news) {
    const score = model.score(policy);
    const costs = cells
      .map((cell) => ({ cell, cost: PER * inCell(cell, score.costs) }))
      .filter(({ cost }) => cost > 1e-6);
    const worst = costs.sort((one, other) => other.cost - one.cost).slice(0, 6);
    chart.show(policy, score);
    find("#edit-figures").replaceChildren(...scoreFigures(score));
    find("#change").textContent = news;
    const rows = worst.map(({ cell, cost }) => [cell.name, said(cell), cost.toFixed(1)]);
    find("#costliest").replaceChildren(
      rows.length ? table("The costliest cells", ["Cell", "Plays", "Cost"], rows) : "No cell is wrong.",
    );
    findAs("#undo", HTMLButtonElement).disabled = !edits.length;
    session.set({ edits: edits.join(".") });
  }

  /** @param {number} cell */
  function edit(cell) {
    const before = model.score(policy).value;
    edits.push(cell);
    policy = changed(model, policy, cells[cell]);
    show(
      `${cells[cell].name} is now ${said(cells[cell])}. The value changes by ${signed(model.score(policy).value - before, 6)}.`,
    );
  }

  const choice = findAs("#start", HTMLSelectElement);
  const options = model.tables.policies.map(({ name }, number) => element("option", { value: number }, name));
  choice.replaceChildren(...options, element("option", { value: "learned" }, "the learned policy"));
  choice.value = settings.start;
  const invitation = "Click a cell to give it its next move.";
  choice.onchange = () => {
    const learned = choice.value === "learned" && session.hasStarted ? String(session.training.learner.rounds) : "";
    session.set({ start: choice.value, learned });
    [edits, start] = [[], startingPolicy(session)];
    policy = start;
    show(invitation);
  };
  find("#undo").onclick = () => {
    const cell = edits.pop() ?? 0;
    policy = replayed();
    show(`${cells[cell].name} is back to ${said(cells[cell])}.`);
  };
  const file = `${model.tables.name}-chart.csv`;
  find("#download").onclick = () => download(file, asFile(model, policy));
  find("#command").textContent = `twentyone evaluate ${model.tables.name} ${file} ${model.tables.flags}`.trim();
  show(invitation);
}
