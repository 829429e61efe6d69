// Sutton and Barto's four tabular learners, with no discount. They only deal and draw, and never see a true value.

import { seeded } from "./random.js";

/**
 * @typedef {object} Method
 * @property {string} method "mc", "sarsa", "q-learning" or "double-q".
 * @property {number | "1/N"} alpha
 * @property {number} epsilon
 * @property {number} seed
 *
 * @typedef {object} Update
 * @property {number} table Which of Double Q's two. The others have only table 0.
 * @property {number} state
 * @property {number} action
 * @property {number} visits How many updates this entry has had, with this one.
 * @property {number} reward For Monte Carlo, the return.
 * @property {number} follows The estimate of what follows the step.
 * @property {number} nextAction The action in the next state whose estimate that is.
 * @property {number} before
 * @property {number} after
 *
 * @typedef {object} Step
 * @property {number} state
 * @property {number} action
 * @property {boolean} explored
 * @property {number} reward
 * @property {number} nextState
 * @property {Update[]} updates
 */

export class Learner {
  /** @param {import("./model.js").Model} model @param {Method} settings */
  constructor(model, settings) {
    this.model = model;
    this.settings = settings;
    this.random = seeded(settings.seed);
    const perTable = () => new Float64Array(model.tables.outcomes.length);
    this.q = settings.method === "double-q" ? [perTable(), perTable()] : [perTable()];
    this.visits = this.q.map(perTable);
    this.rounds = 0;
    /** This round's steps so far. @type {Step[]} */
    this.episode = [];
    this.state = model.deal(this.random);
    this.next = this.epsilonGreedy(this.state);
  }

  /** A state's entry in a table. @param {number} state @param {number} action */
  entry(state, action) {
    return this.model.pair(this.model.tables.seenAs[state], action);
  }

  /** The mean over its tables. @param {number} state @param {number} action @param {Float64Array[]} tables */
  value(state, action, tables = this.q) {
    const entry = this.entry(state, action);
    return (tables[0][entry] + tables[tables.length - 1][entry]) / 2;
  }

  /** @param {number} state @param {number} action */
  tries(state, action) {
    return this.value(state, action, this.visits) * this.visits.length;
  }

  /** Of actions that tie, the first. @param {number} state @param {Float64Array[]} tables */
  greedy(state, tables = this.q) {
    let best = 0;
    for (const action of this.model.legal[state]) {
      if (this.value(state, action, tables) > this.value(state, best, tables)) {
        best = action;
      }
    }
    return best;
  }

  /** @param {number} state */
  epsilonGreedy(state) {
    const legal = this.model.legal[state];
    const explored = legal.length > 1 && this.random() < this.settings.epsilon;
    return { action: explored ? legal[Math.floor(this.random() * legal.length)] : this.greedy(state), explored };
  }

  /**
   * Q(s, a) ← Q(s, a) + alpha [reward + follows − Q(s, a)]
   * @param {number} table @param {Step} step @param {number} reward @param {number} follows
   * @param {number} nextAction
   * @returns {Update}
   */
  update(table, { state, action }, reward, follows, nextAction) {
    const [q, entry] = [this.q[table], this.entry(state, action)];
    const visits = ++this.visits[table][entry];
    const alpha = this.settings.alpha === "1/N" ? 1 / visits : this.settings.alpha;
    const before = q[entry];
    q[entry] += alpha * (reward + follows - q[entry]);
    return { table, state, action, visits, reward, follows, nextAction, before, after: q[entry] };
  }

  /** Make one move, and learn from it. The values at the end of the round stay at 0. @returns {Step} */
  step() {
    const { model, state } = this;
    const outcome = model.draw(state, this.next.action, this.random);
    const [reward, nextState] = [model.tables.rewards[outcome], model.tables.nextStates[outcome]];
    /** @type {Step} */
    const step = { state, action: this.next.action, explored: this.next.explored, reward, nextState, updates: [] };
    const isOver = nextState === model.end;
    this.episode.push(step);
    this.state = isOver ? model.deal(this.random) : nextState;
    if (!isOver) {
      this.next = this.epsilonGreedy(nextState);
    }
    step.updates = this.learnFrom(step, isOver);
    if (isOver) {
      this.rounds++;
      this.episode = [];
      this.next = this.epsilonGreedy(this.state);
    }
    return step;
  }

  /** The sum of this round's rewards from a step on. @param {number} time */
  returnFrom(time) {
    return this.episode.slice(time).reduce((sum, step) => sum + step.reward, 0);
  }

  /** @param {Step} step @param {boolean} isOver */
  learnFrom(step, isOver) {
    const { reward, nextState } = step;
    switch (this.settings.method) {
      case "mc":
        return isOver ? this.episode.map((earlier, time) => this.update(0, earlier, this.returnFrom(time), 0, 0)) : [];
      case "sarsa": {
        const nextAction = isOver ? 0 : this.next.action;
        return [this.update(0, step, reward, this.value(nextState, nextAction), nextAction)];
      }
      case "q-learning": {
        const best = this.greedy(nextState);
        return [this.update(0, step, reward, this.value(nextState, best), best)];
      }
      default: {
        const own = this.random() < 0.5 ? 0 : 1;
        const best = this.greedy(nextState, [this.q[own]]);
        return [this.update(own, step, reward, this.value(nextState, best, [this.q[1 - own]]), best)];
      }
    }
  }

  /** Its best guess in every state. */
  policy() {
    const policy = new Float64Array(this.q[0].length);
    for (let state = 0; state <= this.model.end; state++) {
      policy[this.model.pair(state, this.greedy(state))] = 1;
    }
    return policy;
  }

  /** @param {number} state */
  hasMet(state) {
    return this.model.legal[state].some((action) => this.tries(state, action) > 0);
  }
}
