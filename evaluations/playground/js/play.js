// The Play view: a card table with a coach. Python dealt and played the rounds, so this only shows them.

import { element, find, findAs, showProblem, signed, table, whole } from "./dom.js";
import { DEAL, Sitting } from "./sitting.js";

/** @typedef {import("./model.js").Model} Model @typedef {import("./model.js").Position} Position */

/** @type {Record<string, string>} */
const OUTCOMES = {
  win: "You won.",
  loss: "You lost.",
  push: "A push: you break even.",
  draw: "You share the win.",
  surrender: "You surrendered.",
};

/** @param {number} won */
function inAll(won) {
  if (won === 0) {
    return "broke even";
  }
  return won > 0 ? "won" : "lost";
}

/** @param {string} text Such as "10♥". */
function card(text) {
  if (text === "??") {
    return element("span", { class: "card back", role: "img", "aria-label": "a card face down" });
  }
  const [rank, suit] = [text.slice(0, -1), text.slice(-1)];
  return element("span", { class: "♥♦".includes(suit) ? "card red" : "card" }, element("b", {}, rank), suit);
}

/** @param {Position} position */
function places(position) {
  return position.places.map(([name, hands]) => {
    const shown = hands.map(([cards, caption, isInPlay]) =>
      element(
        "div",
        { class: isInPlay ? "hand in-play" : "hand" },
        element("div", { class: "cards" }, ...cards.map(card)),
        element("div", { class: "count" }, caption),
      ),
    );
    return element("div", { class: "place" }, element("h2", {}, name), element("div", { class: "hands" }, ...shown));
  });
}

/** @param {Model} model @param {Position} position */
function headline(model, { places, state = 0, outcome, won = 0 }) {
  if (outcome) {
    const hasSeveralBets = places.some(([, hands]) => hands.length > 1 || hands[0][1].includes("insured"));
    const result = hasSeveralBets ? `Over all your bets, you ${inAll(won)}.` : OUTCOMES[outcome];
    return `${result} Your reward is\u00a0${signed(won, Number.isInteger(won) ? 0 : 2)}.`;
  }
  const moves = model.legal[state].map((action) => model.moveName(state, action));
  return `Your move: ${moves.slice(0, -1).join(", ")} or ${moves.at(-1)}?`;
}

/** @param {Model} model @param {{position: Position, state: number, action: number}} decision */
function verdict(model, { position, state, action }) {
  const [, count] = position.places.flatMap(([, hands]) => hands).find(([, , isInPlay]) => isInPlay) ?? [];
  const [move, best] = [action, model.bestAction(state)].map((one) => model.moveName(state, one));
  const values = model.legal[state].map(
    (one) => `${model.moveName(state, one)} ${signed(model.bestQ[model.pair(state, one)], 3)}`,
  );
  const judgement = model.isMistake(state, action)
    ? `✗ On ${count}, the best move was ${best}, and ${move} costs ${model.loss(state, action).toFixed(4)}.`
    : `✓ On ${count}, the best move was ${move}.`;
  return element("p", {}, element("b", {}, judgement), ` Values: ${values.join(", ")}.`);
}

/** @param {Sitting} sitting */
function tallyTable({ model, tally }) {
  const expected = tally.rounds * model.optimum;
  const rows = [
    ["The best play expects", signed(expected, 3)],
    ["Skill", signed(-tally.cost, 3)],
    ["Luck", signed(tally.won - expected + tally.cost, 3)],
    ["Your result", signed(tally.won, 3)],
  ];
  return table(`Rounds played: ${whole(tally.rounds)}`, [], rows);
}

/** @param {import("./session.js").Session} session */
export function playView(session) {
  const { model, settings } = session;
  const { actions, deals, rules } = model.tables;
  find("#play .sides").hidden = !deals.length;
  if (!deals.length) {
    showProblem("Under these rules a round can be played in too many ways for the page to hold one.");
    return;
  }
  let sitting = new Sitting(model, Number(settings.deal));
  if (![...settings.moves].every((move) => sitting.play(move))) {
    showProblem("The link's moves are for another page, so they are left out.");
    session.set({ moves: "" });
    sitting = new Sitting(model, Number(settings.deal));
  }
  const hints = findAs("#hints", HTMLInputElement);
  const deal = findAs("#deal", HTMLButtonElement);
  // Each move keeps its place whether or not it is legal, so that no other comes under the finger.
  const offered = actions.map((_, action) => action).filter((one) => model.legal.some((legal) => legal.includes(one)));
  const buttons = offered.map(() => element("button", { type: "button" }));

  function show() {
    const { position, decisions } = sitting;
    const { state = model.end } = position;
    find("#places").replaceChildren(...places(position));
    find("#headline").textContent = headline(model, position);
    find("#headline").className = position.outcome ?? "";
    offered.forEach((action, place) => {
      const isLegal = position.after?.[action] !== undefined;
      const hint = isLegal && settings.hints ? signed(model.bestQ[model.pair(state, action)], 3) : "";
      buttons[place].replaceChildren(model.moveName(state, action), element("small", {}, hint));
      buttons[place].disabled = !isLegal;
    });
    deal.disabled = !sitting.isOver;
    find("#coach").replaceChildren(...decisions.map((decision) => verdict(model, decision)).reverse());
    find("#tally").replaceChildren(tallyTable(sitting));
  }

  /** The second click of a double click is ignored, as it would play cards not yet seen. @param {HTMLButtonElement} button @param {string} move */
  function wire(button, move) {
    button.onclick = ({ detail }) => {
      if (detail <= 1 && sitting.play(move)) {
        session.set({ moves: settings.moves + move });
        show();
        if (button.disabled) {
          (sitting.isOver ? deal : find("#felt")).focus({ preventScroll: true });
        }
      }
    };
  }

  offered.forEach((action, place) => {
    wire(buttons[place], action.toString(36));
  });
  wire(deal, DEAL);
  find("#afresh").onclick = () => {
    session.set({ deal: String(sitting.number + 1), moves: "" });
    sitting = new Sitting(model, Number(settings.deal));
    show();
  };
  hints.checked = settings.hints !== "";
  hints.onchange = () => {
    session.set({ hints: hints.checked ? "1" : "" });
    show();
  };
  find("#moves").replaceChildren(...buttons);
  find("#rules").textContent = rules;
  find("#deals").textContent = whole(deals.length);
  show();
}
