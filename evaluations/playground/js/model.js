// A game as Python exported it: a table of chances. This file samples it and sums over it, and knows no rule.

/**
 * @typedef {object} Cell
 * @property {string} name
 * @property {number[]} states
 * @property {number} main The state whose move the cell shows.
 * @property {number} later The same total on more cards, whose move is shown too if the first is not legal there.
 *
 * @typedef {object} Layout
 * @property {string} across What the columns are.
 * @property {string} seats What the seats' numbers mean, in a game that has them.
 * @property {string[]} columns
 * @property {{title: string, rows: [string, number[]][]}[]} tables Each row has its cells' numbers, or -1 for none.
 * @property {Cell[]} cells
 *
 * @typedef {[cards: string[], caption: string, isInPlay: boolean]} Hand A card that is face down is "??".
 *
 * @typedef {object} Position The card table at one point in a round: a decision, or else the end.
 * @property {[name: string, hands: Hand[]][]} places
 * @property {number} [state] At a decision, its state.
 * @property {Record<number, Position>} [after] At a decision, what follows each legal action.
 * @property {string} [outcome] At the end, "win", "loss", "push", "draw" or "surrender".
 * @property {number} [won] At the end, the round's return.
 *
 * @typedef {object} Tables The last state is the end of the round. A pair is `state * actions.length + action`.
 * @property {string} name
 * @property {string} title
 * @property {string} caption
 * @property {string} tableCaption The caption of the game that the card table deals.
 * @property {string} rules The rules, as a paragraph.
 * @property {string} flags The rules, as the command line takes them.
 * @property {string[]} fields
 * @property {number[][]} observations By field and state.
 * @property {string[]} hands Each state in words.
 * @property {number[]} seenAs The state that a player takes each one for. Nearly always it is itself.
 * @property {string[]} actions
 * @property {string[]} firstMoves What action 0 is called in each state.
 * @property {Record<string, {letter: string, colour: string}>} looks How the chart draws each move, by its name.
 * @property {number[]} initial The chance that a round starts in each state.
 * @property {number[]} outcomes How many each pair has. An illegal action has none.
 * @property {number[]} chances By outcome, as the next two are.
 * @property {number[]} nextStates
 * @property {number[]} rewards
 * @property {{name: string, chances: number[]}[]} policies The documented rule, the optimum, and any others.
 * @property {Layout} chart
 * @property {Position[]} deals The start of each round that the card table can deal.
 *
 * @typedef {ArrayLike<number>} Policy The chance of each pair's action in its state.
 *
 * @typedef {object} Score
 * @property {number} value
 * @property {number} regret
 * @property {Float64Array} visits How many times a round each state is met.
 * @property {Float64Array} costs Each state's part of the regret.
 */

export class Model {
  /** @param {Tables} tables */
  constructor(tables) {
    this.tables = tables;
    this.width = tables.actions.length;
    this.end = tables.initial.length - 1;
    /** Where each pair's outcomes begin. */
    this.first = new Int32Array(tables.outcomes.length + 1);
    tables.outcomes.forEach((count, pair) => {
      this.first[pair + 1] = this.first[pair] + count;
    });
    const actions = tables.actions.map((_, action) => action);
    this.legal = tables.initial.map((_, state) =>
      actions.filter((action) => tables.outcomes[this.pair(state, action)]),
    );
    this.starts = tables.initial.flatMap((chance, state) => (chance > 0 ? [state] : []));
    this.startsUpTo = new Float64Array(this.starts.length);
    this.starts.forEach((state, place) => {
      this.startsUpTo[place] = (place ? this.startsUpTo[place - 1] : 0) + tables.initial[state];
    });

    /** Each state before all those that it can lead to. @type {number[]} */
    this.order = [];
    this.bestQ = new Float64Array(tables.outcomes.length);
    this.bestValues = new Float64Array(this.end + 1).fill(Number.NaN).fill(0, this.end);
    this.optimum = this.starts.reduce((sum, state) => sum + tables.initial[state] * this.solve(state), 0);
    this.order.reverse();
  }

  /** @param {number} state @param {number} action */
  pair(state, action) {
    return state * this.width + action;
  }

  /** @param {number} state @param {number} action */
  moveName(state, action) {
    return action === 0 ? this.tables.firstMoves[state] : this.tables.actions[action];
  }

  /** @param {number} state */
  bestAction(state) {
    return this.legal[state].find((action) => !this.isMistake(state, action)) ?? 0;
  }

  /** What an action loses against the best. @param {number} state @param {number} action */
  loss(state, action) {
    return this.bestValues[state] - this.bestQ[this.pair(state, action)];
  }

  /** @param {number} state @param {number} action */
  isMistake(state, action) {
    return this.loss(state, action) > 1e-9;
  }

  /**
   * Bellman's optimality equation. No state recurs in a round, so the recursion ends.
   * @param {number} state
   * @returns {number}
   */
  solve(state) {
    if (Number.isNaN(this.bestValues[state])) {
      const { chances, rewards, nextStates } = this.tables;
      const pairs = this.legal[state].map((action) => this.pair(state, action));
      for (const pair of pairs) {
        for (let outcome = this.first[pair]; outcome < this.first[pair + 1]; outcome++) {
          this.bestQ[pair] += chances[outcome] * (rewards[outcome] + this.solve(nextStates[outcome]));
        }
      }
      this.bestValues[state] = Math.max(...pairs.map((pair) => this.bestQ[pair]));
      this.order.push(state);
    }
    return this.bestValues[state];
  }

  /**
   * A policy's exact score, by following its chances forwards through the round.
   * @param {Policy} policy
   * @returns {Score}
   */
  score(policy) {
    const { chances, rewards, nextStates } = this.tables;
    const visits = Float64Array.from(this.tables.initial);
    const costs = new Float64Array(visits.length);
    let value = 0;
    for (const state of this.order) {
      for (const action of this.legal[state]) {
        const pair = this.pair(state, action);
        const taken = visits[state] * policy[pair];
        costs[state] += taken * this.loss(state, action);
        for (let outcome = this.first[pair]; taken > 0 && outcome < this.first[pair + 1]; outcome++) {
          value += taken * chances[outcome] * rewards[outcome];
          visits[nextStates[outcome]] += taken * chances[outcome];
        }
      }
    }
    return { value, regret: Math.max(this.optimum - value, 0), visits, costs };
  }

  /** The first state of a round. @param {import("./random.js").Random} random */
  deal(random) {
    const point = random();
    let [low, high] = [0, this.starts.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (point < this.startsUpTo[middle]) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return this.starts[low];
  }

  /** Draw an outcome. @param {number} state @param {number} action @param {import("./random.js").Random} random */
  draw(state, action, random) {
    const pair = this.pair(state, action);
    let point = random();
    let outcome = this.first[pair];
    while (point >= this.tables.chances[outcome] && outcome < this.first[pair + 1] - 1) {
      point -= this.tables.chances[outcome++];
    }
    return outcome;
  }
}
