// The records on a ring, and the links between them.
import { html } from "../../vendor/preact.js";
import { brief, sourceColour } from "../../lib/model.js";

const [WIDTH, HEIGHT] = [560, 380];
const MOST_LABELLED = 14;
const MOST_DRAWN = 150;
const LONGEST_LABEL = 24;

export const pairKey = (link) => JSON.stringify([link.a.record, link.b.record].sort());
const isApplied = (link) => !link.refused && link.strategy !== "exception";

/** In depth-first order, so that linked records are neighbours and few lines cross. */
function ringOrder(links) {
  const ends = Map.groupBy(
    links.flatMap(({ a, b }) => [[a, b], [b, a]]),
    ([from]) => from.record,
  );
  const order = new Map();
  const visit = (record) => {
    if (order.has(record.record)) return;
    order.set(record.record, record);
    ends.get(record.record).forEach(([, to]) => visit(to));
  };
  links.forEach((link) => visit(link.a));
  return [...order.values()];
}

function place(records) {
  const turn = records.length === 2 ? Math.PI : -Math.PI / 2;
  return new Map(
    records.map((record, at) => {
      const angle = turn + (2 * Math.PI * at) / records.length;
      const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
      return [record.record, { record, x: WIDTH / 2 + dx * 185, y: HEIGHT / 2 + dy * 130, isHigh: dy < 0.1 }];
    }),
  );
}

const tail = (text) => (text.length > LONGEST_LABEL ? `…${text.slice(1 - LONGEST_LABEL)}` : text);

/** The list beside it has the same links, and is the way in for a keyboard or a screen reader. */
export function LinkGraph({ entity, selected, onSelect }) {
  const links = entity.links.slice(0, MOST_DRAWN);
  const nodes = place(ringOrder(links));
  const members = new Set(entity.records.map((record) => record.record));
  const isLabelled = nodes.size <= MOST_LABELLED;
  return html`<svg class="link-graph" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="The records and their links">
      ${[...Map.groupBy(links, pairKey)].map(([key, parallel]) => {
        const [from, to] = [parallel[0].a, parallel[0].b].map((record) => nodes.get(record.record));
        const line = { x1: from.x, y1: from.y, x2: to.x, y2: to.y };
        const kind = parallel.some(isApplied) ? "" : "refused";
        return html`<g class="edge ${kind} ${key === selected ? "selected" : ""}" onClick=${() => onSelect(key)}>
          <title>${parallel.map((link) => link.rule || link.strategy).join(", ")}</title>
          <line class="target" ...${line} /><line ...${line} />
        </g>`;
      })}
      ${[...nodes.values()].map(
        ({ record, x, y, isHigh }) => html`<g
          class="node ${members.has(record.record) ? "" : "outside"}"
          transform="translate(${x} ${y})"
          style=${{ "--source": sourceColour(record.source) }}
        >
          <title>${record.source}: ${record.iri}</title>
          <circle r=${isLabelled ? 11 : 5} />
          ${isLabelled &&
          html`<text y=${isHigh ? -34 : 29} class="source">${record.source ?? "no source"}</text>
            <text y=${isHigh ? -19 : 44}>${tail(brief(record.iri))}</text>`}
        </g>`,
      )}
    </svg>
    <p class="muted small">
      A dashed line is a refused link, and a hollow dot is outside this entity.
      ${links.length < entity.links_total && ` The ${links.length} strongest links are drawn.`}
    </p>`;
}
