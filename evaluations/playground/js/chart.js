// The strategy chart on the page: a grid of buttons, which the arrow keys move among.

import { element } from "./dom.js";
import { movesOf } from "./editing.js";

export const PER = 10_000;
const COSTLY = 10;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** The sum over a cell's states. @param {import("./model.js").Cell} cell @param {Float64Array} amounts */
export function inCell(cell, amounts) {
  return cell.states.reduce((sum, state) => sum + amounts[state], 0);
}

export class Chart {
  /** @param {HTMLElement} root @param {import("./model.js").Model} model @param {(cell: number) => void} onChoose */
  constructor(root, model, onChoose) {
    const { chart, actions } = model.tables;
    this.model = model;
    this.buttons = chart.cells.map((_, cell) => {
      const button = element("button", { type: "button", tabindex: -1, "data-cell": cell }, "", element("small"));
      button.onclick = () => onChoose(cell);
      return button;
    });
    const tables = chart.tables.map(({ title, rows }) => this.table(title, rows));
    const key = actions.map(({ name, letter, colour }) =>
      element("span", { style: `background: ${colour}` }, `${letter} ${name}`),
    );
    const about =
      `Rows are your hand, and columns the ${chart.across}. A boxed cell has a wrong move for some hand in it, and its number is what that costs in ` +
      `${PER.toLocaleString("en")} rounds.${actions.length > 2 ? " A small letter is the move when the first is not allowed." : ""}`;
    root.replaceChildren(
      element("p", { class: "key quiet" }, ...key, " ", about),
      element("div", { class: chart.columns.length < 5 ? "tables narrow" : "tables" }, ...tables),
    );
  }

  /** It is one stop for the Tab key. @param {string} title @param {[string, number[]][]} rows */
  table(title, rows) {
    const { columns } = this.model.tables.chart;
    const grid = rows.map(([, cells]) => cells.map((cell) => this.buttons[cell]));
    const head = element("tr", {}, element("td"), ...columns.map((name) => element("th", { scope: "col" }, name)));
    const lines = rows.map(([name], row) =>
      element(
        "tr",
        {},
        element("th", { scope: "row" }, name),
        ...grid[row].map((button) => element("td", {}, button ?? "")),
      ),
    );
    const table = element(
      "table",
      { style: `--columns: ${columns.length}` },
      element("caption", {}, title),
      head,
      ...lines,
    );
    const own = grid.flat().filter(Boolean);
    own[0].tabIndex = 0;
    table.addEventListener("focusin", ({ target }) => {
      for (const button of own) {
        button.tabIndex = button === target ? 0 : -1;
      }
    });
    table.onkeydown = (event) => {
      const from = /** @type {HTMLButtonElement} */ (event.target);
      if (event.key in ARROWS) {
        const [down, right] = ARROWS[event.key];
        const row = grid.findIndex((line) => line.includes(from));
        const along = (/** @type {number} */ steps) =>
          grid[row + down * steps]?.[grid[row].indexOf(from) + right * steps];
        (along(1) ?? along(2))?.focus();
        event.preventDefault();
      }
    };
    return table;
  }

  /**
   * @param {import("./model.js").Policy} policy @param {import("./model.js").Score} score
   * @param {(state: number) => boolean} isKnown A cell is blank until its main state is known.
   */
  show(policy, score, isKnown = () => true) {
    const { chart, actions } = this.model.tables;
    chart.cells.forEach((cell, number) => {
      const [button, moves, known] = [this.buttons[number], movesOf(this.model, policy, cell), isKnown(cell.main)];
      const cost = known ? PER * inCell(cell, score.costs) : 0;
      const isWrong = cost >= 1 || (known && this.model.loss(cell.main, moves[0]) > 1e-9);
      const letters = moves.map((move, place) => (place ? actions[move].letter.toLowerCase() : actions[move].letter));
      const costText = cost >= 0.5 ? String(Math.round(cost)) : "<1";
      const said = known ? this.model.moveName(cell.main, moves[0]) : "not met yet";
      const label = `${cell.name}: ${said}${moves[1] === undefined ? "" : `, or else ${actions[moves[1]].name}`}${isWrong ? `; wrong, costs ${costText}` : ""}`;
      if (button.title !== label) {
        button.title = button.ariaLabel = label;
        button.childNodes[0].textContent = known ? letters.join("") : "";
        button.childNodes[1].textContent = isWrong ? costText : "";
        button.style.background = known ? actions[moves[0]].colour : "#fff";
        button.className = !isWrong ? "" : cost >= COSTLY - 0.5 ? "costly" : "wrong";
      }
    });
  }

  /** @param {number} chosen The cell to outline, or -1. */
  point(chosen) {
    this.buttons.forEach((button, cell) => {
      button.ariaPressed = cell === chosen ? "true" : null;
    });
  }
}
