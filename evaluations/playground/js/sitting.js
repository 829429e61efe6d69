// A sitting at the card table: the rounds that were played, and what they won and cost.

/** @typedef {import("./model.js").Position} Position */

/** Stands for a new deal among the moves, which are actions' numbers in base 36. */
export const DEAL = "-";

export class Sitting {
  /** @param {import("./model.js").Model} model @param {number} first The number of the first round to deal. */
  constructor(model, first) {
    this.model = model;
    this.number = first;
    this.tally = { rounds: 0, won: 0, cost: 0 };
    /** This round's decisions. @type {{position: Position, state: number, action: number}[]} */
    this.decisions = [];
    this.position = this.dealt();
    this.settle();
  }

  dealt() {
    const { deals } = this.model.tables;
    return deals[this.number % deals.length];
  }

  get isOver() {
    return this.position.after === undefined;
  }

  /** Make a move, or deal again. Returns whether that is allowed now. @param {string} move */
  play(move) {
    const { position } = this;
    const action = Number.parseInt(move, 36);
    if (move === DEAL && this.isOver) {
      this.number++;
      [this.position, this.decisions] = [this.dealt(), []];
    } else if (position.state !== undefined && position.after?.[action]) {
      this.decisions.push({ position, state: position.state, action });
      this.position = position.after[action];
    } else {
      return false;
    }
    this.settle();
    return true;
  }

  /** Add the round to the tally, if it is over. */
  settle() {
    if (this.position.won !== undefined) {
      this.tally.rounds++;
      this.tally.won += this.position.won;
      for (const { state, action } of this.decisions) {
        this.tally.cost += this.model.loss(state, action);
      }
    }
  }
}
