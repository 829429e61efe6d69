// Regret against rounds, with both axes in powers of ten.

import { drawing, element } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [400, 270, 58, 16, 22, 38];
const LEAST_REGRET = 1e-5;
const COLOURS = ["#005a8d", "#c24f00", "#007a58", "#a8497f", "#555555"];
const DASHES = ["none", "8 3", "2 3", "10 3 2 3", "4 4"];
export const MOST_CURVES = COLOURS.length;

/** @param {number} power */
function inWords(power) {
  return power < 3 ? String(10 ** power) : `${10 ** (power % 3)}${power < 6 ? "k" : "M"}`;
}

/** A curve keeps its colour and its dashes. The current one is thicker. @param {number} number @param {boolean} isCurrent */
function pen(number, isCurrent) {
  const width = isCurrent ? 3 : 1.6;
  return { fill: "none", stroke: COLOURS[number], "stroke-dasharray": DASHES[number], "stroke-width": width };
}

/**
 * @param {HTMLElement} root @param {import("./session.js").Session} session
 * @param {number} rule The documented rule's regret.
 */
export function plot(root, session, rule) {
  const rounds = Number(session.settings.rounds);
  const curves = session.curves().map(({ number, training }) => ({
    label: training.label,
    points: training.points,
    pen: pen(number, training === session.training),
  }));
  const points = curves.flatMap((curve) => curve.points);
  const lastPower = Math.ceil(Math.log10(Math.max(rounds, ...points.map(([played]) => played))));
  const lowest = Math.floor(
    Math.log10(Math.max(Math.min(1e-3, rule, ...points.map(([, regret]) => regret)), LEAST_REGRET)),
  );
  const highest = Math.ceil(Math.log10(Math.max(1, ...points.map(([, regret]) => regret))));
  const x = (/** @type {number} */ played) =>
    LEFT + ((Math.log10(played) - 1) / (lastPower - 1)) * (WIDTH - LEFT - RIGHT);
  const y = (/** @type {number} */ regret) =>
    TOP + ((highest - Math.log10(Math.max(regret, LEAST_REGRET))) / (highest - lowest)) * (HEIGHT - TOP - BOTTOM);

  const svg = drawing("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": "Exact regret by rounds played",
  });
  for (let power = lowest; power <= highest; power++) {
    svg.append(drawing("path", { d: `M${LEFT} ${y(10 ** power)}H${WIDTH - RIGHT}`, stroke: "#ddd" }));
    svg.append(
      drawing(
        "text",
        { x: LEFT - 5, y: y(10 ** power) + 4, "text-anchor": "end" },
        (10 ** power).toFixed(Math.max(-power, 0)),
      ),
    );
  }
  for (let power = 1; power <= lastPower; power++) {
    svg.append(drawing("path", { d: `M${x(10 ** power)} ${TOP}V${HEIGHT - BOTTOM}`, stroke: "#ddd" }));
    svg.append(
      drawing("text", { x: x(10 ** power), y: HEIGHT - BOTTOM + 16, "text-anchor": "middle" }, inWords(power)),
    );
  }
  svg.append(
    drawing("text", { x: 2, y: 12 }, "Exact regret"),
    drawing("text", { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, "Rounds played"),
    drawing("path", { d: `M${LEFT} ${y(rule)}H${WIDTH - RIGHT}`, stroke: "#1b1b1b", "stroke-width": 1.3 }),
    drawing("text", { x: LEFT + 4, y: y(rule) + 14 }, "the documented rule"),
    ...curves.map((curve) =>
      drawing("polyline", {
        ...curve.pen,
        points: curve.points.map(([played, regret]) => `${x(played)},${y(regret)}`).join(" "),
      }),
    ),
  );
  const legend = curves.map((curve) =>
    element(
      "li",
      {},
      drawing("svg", { viewBox: "0 0 36 10", "aria-hidden": "true" }, drawing("path", { ...curve.pen, d: "M0 5H36" })),
      curve.label,
    ),
  );
  root.replaceChildren(svg, element("ul", {}, ...legend));
}
