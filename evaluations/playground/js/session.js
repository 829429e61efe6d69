// What the four views share about one game.

import { Model } from "./model.js";
import { MOST_CURVES } from "./plot.js";
import { methodOf, writeSettings } from "./settings.js";
import { Training } from "./training.js";

export class Session {
  /** @param {import("./model.js").Tables} tables @param {import("./settings.js").Settings} settings */
  constructor(tables, settings) {
    this.model = new Model(tables);
    this.settings = settings;
    this.training = new Training(this.model, methodOf(settings));
    /** Those of earlier runs, the newest first. @type {import("./training.js").Curve[]} */
    this.earlier = [];
    /** The learner starts by itself once, so that the page opens on something to watch. */
    this.hasStarted = false;
  }

  /** @param {Partial<import("./settings.js").Settings>} changes */
  set(changes) {
    writeSettings(Object.assign(this.settings, changes));
  }

  /** Begin to learn afresh, and keep the curve so far. */
  restart() {
    const { curve } = this.training;
    this.training = new Training(this.model, methodOf(this.settings));
    const kept = curve.points.length
      ? [curve, ...this.earlier.filter(({ label }) => label !== curve.label)]
      : this.earlier;
    this.earlier = kept.filter(({ label }) => label !== this.training.curve.label).slice(0, MOST_CURVES - 1);
  }

  /** For a view that is opened from a link, before anything has been learned. @param {number} rounds */
  learnFirst(rounds) {
    if (!this.hasStarted) {
      this.hasStarted = true;
      this.training.runTo(rounds);
    }
  }
}
