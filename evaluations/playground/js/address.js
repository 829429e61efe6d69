// The address after its #, which holds the view, the game, and the settings of every game that has been opened.
// Those of a game that is not showing have its name and a dot in front. A setting at its default is left out.

import { DEFAULTS, NAMES, problemWith } from "./settings.js";

/** @typedef {{game: string, view: string, work: Map<string, import("./settings.js").Settings>}} Address */

const VIEWS = ["learn", "edit", "inspect", "play"];
// A browser ignores, or refuses, more than about a hundred changes of address in ten seconds.
const [PROMPT_WRITES, WINDOW, DELAY] = [40, 10_000, 300];
let recentWrites = 0;
let delayed = 0;
/** Written into the history's entries. Each link that is opened has an id, and each change of view a higher version. */
let stamp = { id: 0, version: 0 };

/** Whether the history's current entry has the work that is on the page, or an older form of it. */
export function isOwnWork() {
  return history.state?.id === stamp.id && history.state.version <= stamp.version;
}

/**
 * A setting that cannot be used is at its default, and is named among the problems.
 * @param {string[]} games The page's own.
 * @returns {{address: Address, problems: string[]}}
 */
export function readAddress(games) {
  clearTimeout(delayed);
  stamp = isOwnWork() ? { ...stamp, version: stamp.version + 1 } : (history.state ?? { id: Math.random(), version: 0 });
  const given = new URLSearchParams(location.hash.slice(1));
  /** @type {string[]} */
  const problems = [];

  /** @param {string} name @param {string[]} choices */
  function oneOf(name, choices) {
    const text = given.get(name) || choices[0];
    if (choices.includes(text)) {
      return text;
    }
    problems.push(`There is no ${name} "${text.slice(0, 40)}".`);
    return choices[0];
  }

  /** @param {string} prefix */
  function settingsAfter(prefix) {
    const settings = { ...DEFAULTS };
    for (const name of NAMES) {
      const text = given.get(prefix + name) ?? DEFAULTS[name];
      const problem = problemWith(name, text);
      if (problem) {
        problems.push(problem);
      } else {
        settings[name] = text;
      }
    }
    return settings;
  }

  const [game, view] = [oneOf("game", games), oneOf("view", VIEWS)];
  const others = games.filter((other) => NAMES.some((name) => given.has(`${other}.${name}`)));
  const work = new Map(others.map((other) => [other, settingsAfter(`${other}.`)])).set(game, settingsAfter(""));
  return { address: { game, view, work }, problems };
}

/** @param {Address} address */
function textOf({ game, view, work }) {
  const entries = new URLSearchParams({ game, view });
  for (const [own, settings] of work) {
    for (const name of NAMES.filter((name) => settings[name] !== DEFAULTS[name])) {
      entries.set(own === game ? name : `${own}.${name}`, settings[name]);
    }
  }
  return `#${entries}`;
}

/** @param {Address} address */
export function writeAddress(address) {
  const write = () => history.replaceState(stamp, "", textOf(address));
  clearTimeout(delayed);
  if (recentWrites < PROMPT_WRITES) {
    recentWrites++;
    setTimeout(() => recentWrites--, WINDOW);
    write();
  } else {
    delayed = setTimeout(write, DELAY);
  }
}

/** Add an entry to the history, so that Back returns to the one before. @param {Address} address */
export function pushAddress(address) {
  stamp.version++;
  history.pushState(stamp, "", textOf(address));
}
