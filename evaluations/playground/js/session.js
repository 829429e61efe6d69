// What the four views share about one game. All of it can be made again from the settings.

import { MOST_CURVES } from "./plot.js";
import { listOf, pairsIn, runOf, runText } from "./settings.js";
import { labelOf, Training } from "./training.js";

/** @typedef {import("./settings.js").Settings} Settings */

export class Session {
  /** @param {import("./model.js").Model} model @param {Settings} settings @param {() => void} onChange */
  constructor(model, settings, onChange) {
    this.model = model;
    this.settings = settings;
    this.onChange = onChange;
    if (settings.start === "learned") {
      const played = settings.learned || settings.rounds;
      Object.assign(settings, { start: runText(settings, played), learned: "", played: settings.played || played });
    }
    this.training = new Training(model, runOf(this.run));
    /** Those of the earlier curves and of Edit's starts, by their runs. @type {Map<string, Training>} */
    this.others = new Map();
    /** The policies that Edit has started from, by their runs. @type {Map<string, Float64Array>} */
    this.learned = new Map();
  }

  /** The current run, at the point where it is to stop. */
  get run() {
    return runText(this.settings, this.settings.played || this.settings.rounds);
  }

  /** @param {Partial<Settings>} changes */
  set(changes) {
    Object.assign(this.settings, changes);
    const { rounds, steps } = runOf(this.run);
    this.training.goal = { rounds, steps };
    this.onChange();
  }

  /** Stop the current run where it is. */
  pause() {
    this.set({ played: this.training.played });
  }

  /** The training that makes a run. It may not have begun. @param {string} run */
  trainingOf(run) {
    if (run === this.run) {
      return this.training;
    }
    const training = this.others.get(run) ?? new Training(this.model, runOf(run));
    this.others.set(run, training);
    return training;
  }

  /** The trainings on the plot, each with the number of its pen. The current one is last. */
  curves() {
    const earlier = pairsIn(this.settings.earlier).map(([pen, run]) => ({
      number: Number(pen),
      training: this.trainingOf(run),
    }));
    return [...earlier, { number: Number(this.settings.pen), training: this.training }];
  }

  /** Go back to round 0. */
  restart() {
    this.training = new Training(this.model, runOf(this.run));
    this.set({ played: "0" });
  }

  /**
   * Change to another method, and keep the curve so far. A method that is on the plot already goes on from where it
   * stopped. A new one takes a free pen, or else that of the oldest curve.
   * @param {Partial<Settings>} changes
   */
  changeMethod(changes) {
    const earlier = pairsIn(this.settings.earlier);
    if (this.training.points.length) {
      this.set({ played: this.settings.played || this.training.played });
      this.others.set(this.run, this.training);
      earlier.push([this.settings.pen, this.run]);
    }
    const fresh = runText({ ...this.settings, ...changes }, "0");
    const pens = [this.settings.pen, ...Array.from({ length: MOST_CURVES }, (_, pen) => String(pen))];
    const free = pens.find((one) => earlier.every(([used]) => used !== one)) ?? earlier[0][0];
    const [pen, run] = earlier.find(([, other]) => labelOf(runOf(other)) === labelOf(runOf(fresh))) ?? [free, fresh];
    this.training = this.others.get(run) ?? new Training(this.model, runOf(run));
    this.others.delete(run);
    const played = run.slice(run.lastIndexOf("_") + 1);
    this.set({ ...changes, played, pen, earlier: listOf(earlier.filter(([used]) => used !== pen)) });
  }
}
