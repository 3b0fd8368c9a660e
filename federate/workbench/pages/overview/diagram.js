// Sources on the left and rules on the right. In two columns, no number of either makes labels collide.
import { html, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import { Card } from "../../components/layout.js";
import { count, number } from "../../lib/format.js";
import { sourceColour } from "../../lib/model.js";
import { href } from "../../lib/routes.js";
import { ruleText } from "../search/filters.js";

const ROOMY = { height: 50, pitch: 74 };
const DENSE = { height: 26, pitch: 31 };
const MOST_ROOMY = 8;
const MOST_SOURCES = 20;
const LEAST_HEIGHT = 280;
const LETTER = 7.2; // pixels, about
// With more edges than this, Tab stops only at the boxes. A search's filters lead to the same lists.
const MOST_TAB_STOPS = 24;

const entities = (value) => count(value, "entity", "entities");
const effectOf = ({ links, exceptions }) => (exceptions && !links ? count(exceptions, "exception") : count(links, "link"));

function useWidth() {
  const element = useRef();
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry.contentRect.width)));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, width];
}

/** It cuts the middle, since names that are alike tend to differ at an end. */
function fitted(text, width) {
  const letters = [...text];
  const half = Math.floor((width / LETTER - 1) / 2);
  return letters.length <= width / LETTER ? text : `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}

function Box({ x, y, width, height, colour, name, note, description, to, isFaded, watch }) {
  const isRoomy = height === ROOMY.height;
  const inset = colour ? 24 : 12;
  return html`<a class="box ${colour ? "" : "rule"} ${isFaded ? "faded" : ""}" href=${to} ...${watch}>
    <title>${description}</title>
    <rect x=${x} y=${y - height / 2} width=${width} height=${height} rx="8" />
    ${colour && html`<circle cx=${x + 13} cy=${y - (isRoomy ? 8 : 0)} r="4" style=${{ fill: colour }} />`}
    <text class="name" x=${x + inset} y=${y - (isRoomy ? 8 : 0)}>${fitted(name, width - inset - 6)}</text>
    ${isRoomy && html`<text class="note" x=${x + inset} y=${y + 10}>${note}</text>`}
  </a>`;
}

function Edge({ edge, from, to, thickness, isFaded, isTabStop }) {
  const middle = (from.x + to.x) / 2;
  const path = `M${from.x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
  const faded = isFaded ? "faded" : "";
  if (!edge.links)
    return html`<path class="idle-edge ${faded}" d=${path}><title>${edge.rule} links nothing in ${edge.source}</title></path>`;
  const description = `${ruleText(edge.rule)} and ${edge.source}: ${entities(edge.entities)}, ${count(edge.links, "link")}`;
  return html`<a
    class="edge ${faded}"
    href=${href("search", { link: edge.rule, source: edge.source })}
    aria-label=${description}
    tabindex=${isTabStop ? null : -1}
  >
    <title>${description}</title>
    <path class="target" d=${path} />
    <path d=${path} style=${{ stroke: sourceColour(edge.source), strokeWidth: `${thickness}px` }} />
  </a>`;
}

function Drawing({ sources, rules, width }) {
  const [active, setActive] = useState(null); // {source} or {rule}
  const rowOf = (items) => (items.length > MOST_ROOMY ? DENSE : ROOMY);
  const height = Math.max(LEAST_HEIGHT, ...[sources, rules].map((items) => items.length * rowOf(items).pitch));
  const yOf = (items, name) => ((items.findIndex((item) => item.name === name) + 0.5) * height) / items.length;
  const [left, right] = [Math.min(170, width * 0.37), width - Math.min(215, width * 0.41)];

  const drawn = new Set(sources.map((source) => source.name));
  const edges = rules
    .flatMap((rule) => rule.sources.map((joined) => ({ ...joined, rule: rule.name })))
    .filter((edge) => drawn.has(edge.source));
  const most = Math.max(1, ...edges.map((edge) => edge.entities));
  const thickest = edges.length > MOST_TAB_STOPS ? 4 : 10;
  const lit = edges.filter((edge) => !active || edge.source === active.source || edge.rule === active.rule);
  const box = (side, name) => {
    const [enter, leave] = [() => setActive({ [side]: name }), () => setActive(null)];
    return {
      isFaded: active && active[side] !== name && !lit.some((edge) => edge[side] === name),
      watch: { onPointerEnter: enter, onPointerLeave: leave, onFocus: enter, onBlur: leave },
    };
  };
  const isWide = width > 520;

  return html`<svg class="diagram" width=${width} height=${height} role="group" aria-label="Sources and the rules that link them">
    ${sources.map(
      (source) =>
        html`<${Box}
          x=${1}
          y=${yOf(sources, source.name)}
          width=${left - 1}
          height=${rowOf(sources).height}
          colour=${sourceColour(source.name)}
          name=${source.name}
          note=${isWide ? count(source.records, "record") : number(source.records)}
          description="${source.name}: ${count(source.records, "record")} in ${entities(source.entities)}"
          to=${href("search", { source: source.name })}
          ...${box("source", source.name)}
        />`,
    )}
    ${rules.map(
      (rule) =>
        html`<${Box}
          x=${right}
          y=${yOf(rules, rule.name)}
          width=${width - right - 1}
          height=${rowOf(rules).height}
          name=${ruleText(rule.name)}
          note="${isWide && rule.strategy.includes("Link") ? `${rule.strategy} · ` : ""}${effectOf(rule)}"
          description="${ruleText(rule.name)}: ${count(rule.links, "link")} in ${entities(rule.entities)}, ${number(rule.refused)} refused, ${count(rule.exceptions, "exception")}"
          to=${href("search", { link: rule.name })}
          ...${box("rule", rule.name)}
        />`,
    )}
    ${edges.map(
      (edge) =>
        html`<${Edge}
          edge=${edge}
          from=${{ x: left, y: yOf(sources, edge.source) }}
          to=${{ x: right, y: yOf(rules, edge.rule) }}
          thickness=${1.25 + (thickest * edge.entities) / most}
          isFaded=${!lit.includes(edge)}
          isTabStop=${edges.length <= MOST_TAB_STOPS}
        />`,
    )}
    ${active &&
    lit
      .filter((edge) => edge.links)
      .map((edge) => {
        const [x, y] = active.rule ? [left + 8, yOf(sources, edge.source)] : [right - 8, yOf(rules, edge.rule)];
        return html`<text class="tally" x=${x} y=${y} text-anchor=${active.rule ? "start" : "end"} aria-hidden="true">
          ${isWide ? entities(edge.entities) : number(edge.entities)}
        </text>`;
      })}
    ${!rules.length && html`<text class="note" x=${right} y=${height / 2}>No rule links them yet.</text>`}
  </svg>`;
}

export function Diagram({ sources, rules }) {
  const [element, width] = useWidth();
  const lead = "The thicker a line, the more of the source's entities the rule holds together. A dashed one links none.";
  const largest = new Set(sources.toSorted((a, b) => b.records - a.records).slice(0, MOST_SOURCES));
  const limit = sources.length > MOST_SOURCES ? ` These are the ${MOST_SOURCES} largest of ${number(sources.length)} sources.` : "";
  return html`<${Card} title="How the sources are linked" lead=${lead + limit}>
    <div class="diagram-frame" ref=${element}>
      ${width > 0 && html`<${Drawing} sources=${sources.filter((source) => largest.has(source))} rules=${rules} width=${width} />`}
    </div>
  <//>`;
}
