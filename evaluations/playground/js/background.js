// Learning a little in each frame, so that the page never stops answering.

import { find, findAs, whole } from "./dom.js";

/** @typedef {import("./training.js").Training} Training */

const MILLISECONDS_A_FRAME = 14;
let frame = 0;

export function stopLearning() {
  cancelAnimationFrame(frame);
  find("#working").hidden = true;
}

/** @param {Training} training */
function showProgress({ learner, goal }) {
  find("#working").hidden = false;
  find("#working span").textContent = `Learning: ${whole(learner.rounds)} of ${whole(goal.rounds)} rounds`;
  findAs("#working progress", HTMLProgressElement).value = learner.rounds / Math.max(goal.rounds, 1);
}

/**
 * Bring each training to its goal, in place of any earlier work, and call `onFrame` as they go.
 * @param {Training[]} trainings @param {(isDone: boolean) => void} onFrame
 * @param {Training} [watched] One to slow down to a point of its curve in each frame, for people to follow.
 */
export function learnInBackground(trainings, onFrame, watched) {
  function work() {
    const deadline = performance.now() + MILLISECONDS_A_FRAME;
    for (const training of trainings) {
      const until = training === watched ? training.nextPoint : Infinity;
      do {
        training.advance();
      } while (!training.isDone && training.learner.rounds < until && performance.now() < deadline);
    }
    stopLearning();
    const unfinished = trainings.filter(({ isDone }) => !isDone);
    const unseen = unfinished.find((training) => training !== watched);
    if (unseen) {
      showProgress(unseen);
    }
    if (unfinished.length) {
      frame = requestAnimationFrame(work);
    }
    onFrame(!unfinished.length);
  }
  work();
}
