// A learner with its curve of exact regret. The curve's points come at fixed rounds, however fast the browser is.

import { Learner } from "./learner.js";

/** @typedef {{label: string, points: [number, number][]}} Curve Each point is rounds and regret. */

const FIRST_POINT = 10;
const GROWTH = 1.08;
/** @type {Record<string, string>} */
export const METHODS = { mc: "Monte Carlo", sarsa: "SARSA", "q-learning": "Q-learning", "double-q": "Double Q" };

export class Training {
  /** @param {import("./model.js").Model} model @param {import("./learner.js").Method} method */
  constructor(model, method) {
    this.learner = new Learner(model, method);
    const label = `${METHODS[method.method]}, alpha ${method.alpha}, epsilon ${method.epsilon}, seed ${method.seed}`;
    /** @type {Curve} */
    this.curve = { label, points: [] };
    this.nextPoint = FIRST_POINT;
  }

  step() {
    const step = this.learner.step();
    if (this.learner.rounds >= this.nextPoint) {
      const { model, rounds } = this.learner;
      this.curve.points.push([rounds, model.score(this.learner.policy()).regret]);
      const nextPowerOfTen = 10 ** String(rounds).length;
      this.nextPoint = Math.min(Math.ceil(rounds * GROWTH), nextPowerOfTen);
    }
    return step;
  }

  /** Go on to the next point of the curve, or for some milliseconds. @param {number} milliseconds */
  advance(milliseconds) {
    const [target, deadline] = [this.nextPoint, performance.now() + milliseconds];
    for (let steps = 1; this.learner.rounds < target; steps++) {
      this.step();
      if (steps % 1000 === 0 && performance.now() > deadline) {
        return;
      }
    }
  }

  /** @param {number} rounds */
  runTo(rounds) {
    while (this.learner.rounds < rounds) {
      this.step();
    }
  }
}
