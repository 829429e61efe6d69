// The strategy chart on the page: a grid of buttons, which the arrow keys move among.

import { PER, readCell } from "./cell.js";
import { element, whole } from "./dom.js";

const COSTLY = 10;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** The key to the chart's colours and marks. @param {import("./model.js").Tables} tables */
function key({ chart, looks, actions }) {
  const moves = Object.entries(looks).map(([name, { letter, colour }]) =>
    element("span", { style: `background: ${colour}` }, `${letter} ${name}`),
  );
  return element(
    "div",
    { class: "key quiet" },
    element(
      "p",
      {},
      ...moves,
      ` Rows are your hand, and columns are ${chart.across}. `,
      actions.length > 2 ? "A small letter is the move when the first is not allowed. " : "",
      chart.seats,
    ),
    element(
      "p",
      {},
      element("span", { class: "wrong" }, "box"),
      "The move shown is wrong. ",
      element("span", { class: "hidden-mistake" }, "corner"),
      "It is right, but another hand of that cell is played wrongly. ",
      `The number is what the cell's mistakes cost in ${whole(PER)} rounds.`,
    ),
  );
}

/** Stripes as wide as the chances of the moves. @param {import("./model.js").Tables} tables @param {import("./cell.js").Share[]} shares */
function stripes({ looks }, shares) {
  let from = 0;
  const stops = shares.map(({ move, chance }) => {
    from += 100 * chance;
    return `${looks[move].colour} 0 ${from}%`;
  });
  return `linear-gradient(to right, ${stops.join(", ")})`;
}

export class Chart {
  /** @param {HTMLElement} root @param {import("./model.js").Model} model @param {(cell: number) => void} onChoose */
  constructor(root, model, onChoose) {
    const { chart } = model.tables;
    this.model = model;
    this.buttons = chart.cells.map((_, cell) => {
      const button = element("button", { type: "button", tabindex: -1, "data-cell": cell }, "", element("small"));
      button.onclick = () => onChoose(cell);
      return button;
    });
    const tables = chart.tables.map(({ title, rows }) => this.table(title, rows));
    root.replaceChildren(
      key(model.tables),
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
    const { tables } = this.model;
    tables.chart.cells.forEach((cell, number) => {
      if (!isKnown(cell.main)) {
        this.blank(number, "not met yet");
        return;
      }
      const { shares, otherwise, words, cost, isWrong } = readCell(this.model, policy, score, cell);
      const letter = shares.length > 1 ? "mix" : tables.looks[shares[0].move].letter;
      const costText = cost >= 0.5 ? String(Math.round(cost)) : "<1";
      let [mark, verdict] = ["", ""];
      if (isWrong) {
        [mark, verdict] = [cost >= COSTLY - 0.5 ? "costly" : "wrong", `; wrong, costs ${costText}`];
      } else if (cost >= 0.5) {
        [mark, verdict] = ["hidden-mistake", `; right, but a mistake on another of its hands costs ${costText}`];
      }
      this.draw(number, words + verdict, {
        letters: letter + (otherwise ? tables.looks[otherwise].letter.toLowerCase() : ""),
        cost: mark ? costText : "",
        background: shares.length > 1 ? stripes(tables, shares) : tables.looks[shares[0].move].colour,
        mark: shares.length > 1 ? `mixed ${mark}` : mark,
      });
    });
  }

  /** Empty the cells, which cannot be chosen until `show` is called. */
  wait() {
    this.buttons.forEach((button, number) => {
      this.blank(number, "still learning");
      button.disabled = true;
    });
  }

  /** @param {number} number @param {string} why */
  blank(number, why) {
    this.draw(number, why, { letters: "", cost: "", background: "#fff", mark: "" });
  }

  /**
   * @param {number} number @param {string} words
   * @param {{letters: string, cost: string, background: string, mark: string}} look
   */
  draw(number, words, { letters, cost, background, mark }) {
    const [button, label] = [this.buttons[number], `${this.model.tables.chart.cells[number].name}: ${words}`];
    if (button.title !== label) {
      button.title = button.ariaLabel = label;
      button.childNodes[0].textContent = letters;
      button.childNodes[1].textContent = cost;
      button.style.background = background;
      button.className = mark;
      button.disabled = false;
    }
  }

  /** @param {number} chosen The cell to outline, or -1. */
  point(chosen) {
    this.buttons.forEach((button, cell) => {
      button.ariaPressed = cell === chosen ? "true" : null;
    });
  }
}
