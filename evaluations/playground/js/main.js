// Opens the tables, and shows the game and the view that the address names.

import { element, find, findAs, showProblem } from "./dom.js";
import { editView } from "./edit.js";
import { inspectView } from "./inspect.js";
import { learnView } from "./learn.js";
import { playView } from "./play.js";
import { Session } from "./session.js";
import { readSettings } from "./settings.js";

/** @type {Record<string, (session: Session) => void>} */
const VIEWS = { edit: editView, inspect: inspectView, play: playView };

/** @returns {Promise<import("./model.js").Tables[]>} */
function unpacked() {
  const bytes = Uint8Array.from(atob(find("#tables").textContent ?? ""), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {import("./model.js").Tables[]} games */
function start(games) {
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  const choice = findAs("#game", HTMLSelectElement);
  const tabs = [...document.querySelectorAll("nav button")].map((tab) => /** @type {HTMLElement} */ (tab));
  let leave = () => {};

  /** @param {Session} session @param {string} view */
  function open(session, view) {
    leave();
    leave = () => {};
    session.set({ view });
    choice.value = session.settings.game;
    find("#caption").textContent = `${session.model.tables.title}: ${session.model.tables.caption}.`;
    for (const tab of tabs) {
      const own = tab.dataset.view ?? "";
      tab.ariaCurrent = String(own === view);
      tab.onclick = () => {
        showProblem("");
        open(session, own);
      };
      find(`#${own}`).hidden = own !== view;
    }
    choice.onchange = () => {
      const settings = { ...session.settings, game: choice.value, start: "0", learned: "", edits: "", cell: "" };
      open(sessions.get(choice.value) ?? begin(settings), view);
    };
    if (view === "learn") {
      leave = learnView(session, (cell) => {
        session.set({ cell: String(cell) });
        open(session, "inspect");
        find(`#inspect [data-cell="${cell}"]`).focus({ preventScroll: true });
      });
    } else {
      VIEWS[view](session);
    }
  }

  /** @param {import("./settings.js").Settings} settings */
  function begin(settings) {
    const tables = games.find(({ name }) => name === settings.game) ?? games[0];
    const session = new Session(tables, { ...settings, game: tables.name });
    sessions.set(tables.name, session);
    return session;
  }

  function follow() {
    const { settings, problems } = readSettings();
    if (settings.game && !games.some(({ name }) => name === settings.game)) {
      problems.push(`There is no game "${settings.game.slice(0, 40)}".`);
    }
    showProblem(problems.length ? `${problems.join(" ")} The default is used in its place.` : "");
    open(begin(settings), settings.view);
  }

  choice.replaceChildren(...games.map(({ name, title }) => element("option", { value: name }, title)));
  addEventListener("hashchange", follow);
  follow();
}

Promise.resolve()
  .then(unpacked)
  .then(start, () => showProblem("This page is damaged, or this browser is too old to unpack it."));
