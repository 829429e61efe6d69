// A learner with its curve of exact regret. The curve's points come at fixed rounds, however fast the browser is.

import { Learner } from "./learner.js";

const FIRST_POINT = 10;
const GROWTH = 1.08;
/** @type {Record<string, string>} */
const METHODS = { mc: "Monte Carlo", sarsa: "SARSA", "q-learning": "Q-learning", "double-q": "Double Q" };

/** @param {import("./learner.js").Method} method */
export function labelOf({ method, alpha, epsilon, seed }) {
  return `${METHODS[method]}, alpha ${alpha}, epsilon ${epsilon}, seed ${seed}`;
}

export class Training {
  /** @param {import("./model.js").Model} model @param {import("./settings.js").Run} run */
  constructor(model, run) {
    this.learner = new Learner(model, run);
    this.label = labelOf(run);
    /** Where to stop: after so many rounds, and so many steps of the next. */
    this.goal = { rounds: run.rounds, steps: run.steps };
    /** Each is rounds and regret. @type {[number, number][]} */
    this.points = [];
    this.nextPoint = FIRST_POINT;
  }

  /** How far it has come, as the address writes that. */
  get played() {
    const { rounds, episode } = this.learner;
    return episode.length ? `${rounds}.${episode.length}` : String(rounds);
  }

  get isDone() {
    const { rounds, episode } = this.learner;
    return rounds === this.goal.rounds ? episode.length >= this.goal.steps : rounds > this.goal.rounds;
  }

  step() {
    const step = this.learner.step();
    if (this.learner.rounds >= this.nextPoint) {
      const { model, rounds } = this.learner;
      this.points.push([rounds, model.score(this.learner.policy()).regret]);
      const nextPowerOfTen = 10 ** String(rounds).length;
      this.nextPoint = Math.min(Math.ceil(rounds * GROWTH), nextPowerOfTen);
    }
    return step;
  }

  /** Go on to the goal or the curve's next point, or for a thousand rounds, whichever comes first. */
  advance() {
    const until = Math.min(this.nextPoint, this.learner.rounds + 1000);
    while (this.learner.rounds < until && !this.isDone) {
      this.step();
    }
  }
}
