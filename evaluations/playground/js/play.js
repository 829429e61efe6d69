// The Play view: hands drawn from the model, with a coach.

import { element, find, findAs, signed, table, whole } from "./dom.js";
import { seeded } from "./random.js";

/** A game at the table, which lasts while other views are open. */
class Sitting {
  /** @param {import("./model.js").Model} model @param {number} seed */
  constructor(model, seed) {
    this.model = model;
    this.random = seeded(seed);
    this.state = model.deal(this.random);
    /** The last state in which there was a move. */
    this.shown = this.state;
    this.tally = { rounds: 0, won: 0, cost: 0 };
    this.costThisRound = 0;
    /** What the last move paid. */
    this.reward = 0;
    this.wonThisRound = 0;
  }

  /** @param {number} action */
  move(action) {
    const { model, tally } = this;
    const outcome = model.draw(this.state, action, this.random);
    this.costThisRound += model.loss(this.state, action);
    [this.state, this.reward] = [model.tables.nextStates[outcome], model.tables.rewards[outcome]];
    this.wonThisRound += this.reward;
    if (this.state === model.end) {
      const [won, cost] = [tally.won + this.wonThisRound, tally.cost + this.costThisRound];
      this.tally = { rounds: tally.rounds + 1, won, cost };
    } else {
      this.shown = this.state;
    }
  }

  deal() {
    this.state = this.shown = this.model.deal(this.random);
    this.costThisRound = this.reward = this.wonThisRound = 0;
  }
}

/** @type {WeakMap<import("./session.js").Session, Sitting>} */
const sittings = new WeakMap();

/** @param {import("./model.js").Model} model @param {number} state @param {number} action */
function verdict(model, state, action) {
  const [move, best] = [action, model.bestAction(state)].map((one) => model.moveName(state, one));
  const values = model.legal[state].map(
    (one) => `${model.moveName(state, one)} ${signed(model.bestQ[model.pair(state, one)], 3)}`,
  );
  const loss = model.loss(state, action);
  const judgement = loss < 1e-12 ? `✓ ${move} is the best move` : `✗ ${move} costs ${loss.toFixed(4)} against ${best}`;
  return `On ${model.tables.hands[state]}: ${judgement}. The mean rewards are: ${values.join(", ")}.`;
}

/** @param {import("./model.js").Model} model @param {number} state */
function tiles({ tables }, state) {
  const seen = (/** @type {string} */ field) => tables.observations[tables.fields.indexOf(field)][state];
  const tile = (/** @type {string} */ name, /** @type {string} */ text) =>
    element("div", {}, name, element("b", {}, text));
  const upcard = seen("dealer_upcard");
  return element(
    "div",
    { class: "tiles" },
    tile("Your total", `${seen("usable_ace") ? "soft " : ""}${seen("total")}`),
    upcard ? tile("Dealer shows", upcard === 1 ? "A" : String(upcard)) : "",
  );
}

/** @param {import("./session.js").Session} session */
export function playView(session) {
  const { model } = session;
  const sitting = sittings.get(session) ?? new Sitting(model, Number(session.settings.seed));
  sittings.set(session, sitting);
  const hints = findAs("#hints", HTMLInputElement);

  /** @param {string} text @param {() => void} act */
  function button(text, act) {
    const made = element("button", { type: "button" }, text);
    made.onclick = () => {
      act();
      show();
      find("#moves button").focus();
    };
    return made;
  }

  /** @param {number} state @param {number} action */
  function moveButton(state, action) {
    const hasChoice = model.legal[state].length > 1;
    const hint = hints.checked ? ` ${signed(model.bestQ[model.pair(state, action)], 3)}` : "";
    return button(hasChoice ? model.moveName(state, action) + hint : "See the result", () => {
      find("#coach").textContent = hasChoice ? verdict(model, state, action) : "";
      sitting.move(action);
    });
  }

  function show() {
    const { state, shown, tally } = sitting;
    const isOver = state === model.end;
    const hand = model.tables.hands[shown];
    const news = (/** @type {string} */ text) => element("p", {}, element("b", {}, text));
    const result = news(`The round is over, and pays ${signed(sitting.wonThisRound, 1)} in all.`);
    const paidEarly = sitting.reward ? [news(`That bet is finished, and pays ${signed(sitting.reward, 1)}.`)] : [];
    find("#hand").replaceChildren(
      ...(isOver
        ? [result, element("p", {}, `Your last move was on ${hand}.`)]
        : [...paidEarly, tiles(model, shown), element("p", {}, hand)]),
    );
    const moves = isOver
      ? [button("Deal again", () => sitting.deal())]
      : model.legal[state].map((action) => moveButton(state, action));
    find("#moves").replaceChildren(...moves);
    const expected = tally.rounds * model.optimum;
    const rows = [
      ["The best play expects", signed(expected, 3)],
      ["Skill", signed(-tally.cost, 3)],
      ["Luck", signed(tally.won - expected + tally.cost, 3)],
      ["Your result", signed(tally.won, 3)],
    ];
    find("#tally").replaceChildren(table(`Rounds played: ${whole(tally.rounds)}`, [], rows));
  }

  hints.onchange = show;
  find("#coach").textContent = "";
  show();
}
