// Opens the tables, and shows the game and the view that the address names.

import { isOwnWork, pushAddress, readAddress, writeAddress } from "./address.js";
import { stopLearning } from "./background.js";
import { element, find, findAs, showProblem } from "./dom.js";
import { editView } from "./edit.js";
import { inspectView } from "./inspect.js";
import { learnView } from "./learn.js";
import { Model } from "./model.js";
import { playView } from "./play.js";
import { Session } from "./session.js";
import { DEFAULTS } from "./settings.js";

/** @returns {Promise<import("./model.js").Tables[]>} */
function unpacked() {
  const bytes = Uint8Array.from(atob(find("#tables").textContent ?? ""), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {import("./model.js").Tables[]} games */
function start(games) {
  const names = games.map(({ name }) => name);
  const choice = findAs("#game", HTMLSelectElement);
  const tabs = [...document.querySelectorAll("nav button")].map((tab) => /** @type {HTMLElement} */ (tab));
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** @type {import("./address.js").Address} */
  let address;

  /** @type {Record<string, (session: Session) => void>} */
  const views = {
    learn: (session) =>
      learnView(session, (cell) => {
        session.set({ cell: String(cell), hand: "", played: session.settings.played || session.training.played });
        go(address.game, "inspect");
      }),
    edit: editView,
    inspect: inspectView,
    play: playView,
  };

  function show() {
    const { game, view, work } = address;
    const tables = games[names.indexOf(game)];
    const settings = work.get(game) ?? { ...DEFAULTS };
    const session = sessions.get(game) ?? new Session(new Model(tables), settings, () => writeAddress(address));
    work.set(game, settings);
    sessions.set(game, session);
    choice.value = game;
    find("#caption").textContent = `${view === "play" ? tables.tableCaption : tables.caption}.`;
    for (const tab of tabs) {
      tab.ariaCurrent = String(tab.dataset.view === view);
      find(`#${tab.dataset.view}`).hidden = tab.dataset.view !== view;
    }
    stopLearning();
    views[view](session);
    writeAddress(address);
  }

  /** A game that is opened for the first time takes the method of the last. @param {string} game @param {string} view */
  function turnTo(game, view) {
    const { method, alpha, epsilon, seed, rounds } = address.work.get(address.game) ?? DEFAULTS;
    if (!address.work.has(game)) {
      address.work.set(game, { ...DEFAULTS, method, alpha, epsilon, seed, rounds });
    }
    Object.assign(address, { game, view });
  }

  /** @param {string} game @param {string} view */
  function go(game, view) {
    if (game !== address.game || view !== address.view) {
      turnTo(game, view);
      pushAddress(address);
      show();
    }
  }

  /** Open the address. After Back or Forward only its game and view count, since the work has moved on. */
  function follow() {
    const keepsWork = isOwnWork();
    const read = readAddress(names);
    showProblem(read.problems.length ? `${read.problems.join(" ")} The default is used in its place.` : "");
    if (keepsWork) {
      turnTo(read.address.game, read.address.view);
    } else {
      address = read.address;
      sessions.clear();
    }
    show();
  }

  choice.replaceChildren(...games.map(({ name, title }) => element("option", { value: name }, title)));
  choice.onchange = () => go(choice.value, address.view);
  for (const tab of tabs) {
    tab.onclick = () => go(address.game, tab.dataset.view ?? "");
  }
  addEventListener("pointerdown", () => showProblem(""));
  addEventListener("popstate", follow);
  follow();
}

Promise.resolve()
  .then(unpacked)
  .then(start, () => showProblem("This page is damaged, or this browser is too old to unpack it."));
