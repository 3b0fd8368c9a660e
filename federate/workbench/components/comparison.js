import { html } from "../vendor/preact.js";
import { get } from "../lib/api.js";
import { byProperty, nameOf, propertiesOf, termKey, valuesOfRecord } from "../lib/entity.js";
import { count } from "../lib/format.js";
import { Icon } from "./icon.js";
import { Scrolling } from "./layout.js";
import { EntityLink, RecordName, SourceTags, TermName } from "./terms.js";
import { Few, ValueText } from "./values.js";

const MOST_VALUES = 300;

/** The two sides for `Comparison`, from two lists of records' names or IRIs. */
export async function loadSides(a, b, signal) {
  const load = ([iri]) => get("api/entity", { iri, limit: MOST_VALUES, partial: true }, signal);
  const entities = await Promise.all([a, b].map(load));
  // Within one entity, only the records themselves can differ.
  const isOne = entities[0].iri === entities[1].iri;
  return [a, b].map((names, side) => {
    const entity = entities[side];
    const named = entity.records.filter((record) => names.includes(record.record));
    const own = new Set(named.flatMap((record) => valuesOfRecord(entity, record.record)));
    const values = isOne ? [...own] : [...new Set([...own, ...entity.values])];
    return { entity, named, isOne, values, isOwn: (value) => !named.length || own.has(value) };
  });
}

function Heading({ side: { entity, named, isOne } }) {
  const rest = entity.records.length - named.length;
  return html`<th scope="col">
    <div class="comparison-name"><${EntityLink} iri=${entity.iri} label=${nameOf(entity)} /></div>
    ${named.map((record) => html`<div><${RecordName} record=${record} linked=${false} /></div>`)}
    ${!named.length && html`<${SourceTags} sources=${[...new Set(entity.records.map((record) => record.source))]} />`}
    ${!isOne && named.length > 0 && rest > 0 && html`<div>and ${count(rest, "more record")}</div>`}
    ${entity.values_total > entity.values.length && html`<div>Only its first ${MOST_VALUES} values show.</div>`}
    ${entity.missing.length > 0 && html`<div>No answer from ${entity.missing.join(", ")}.</div>`}
  </th>`;
}

const Cell = ({ side, values, others }) =>
  html`<td>
    ${values.length
      ? html`<${Few} items=${values} most=${4}>
          ${(value) =>
            html`<${ValueText} value=${value} against=${others} />
              ${!side.isOwn(value) && html` <${SourceTags} sources=${value.sources} />`}`}
        <//>`
      : html`<span class="muted" title="No value">–</span>`}
  </td>`;

/** Two candidates side by side. A value from another record of a side's entity names its source. */
export function Comparison({ sides }) {
  const [left, right] = sides.map((side) => byProperty(side.values));
  const isShared = (property) => left.has(property) && right.has(property);
  const properties = propertiesOf(sides.flatMap((side) => side.values)).sort((a, b) => isShared(b) - isShared(a));
  return html`<${Scrolling} label="The two side by side">
    <table class="comparison">
      <thead>
        <tr>
          <td></td>
          ${sides.map((side) => html`<${Heading} side=${side} />`)}
        </tr>
      </thead>
      <tbody>
        ${properties.map((property) => {
          const [a, b] = [left.get(property) ?? [], right.get(property) ?? []];
          const agrees = a.some((one) => b.some((other) => termKey(one) === termKey(other)));
          return html`<tr key=${property}>
            <th scope="row" class="muted">
              <${TermName} iri=${property} />
              ${agrees && html` <span class="agrees" role="img" aria-label="agrees"><${Icon} name="check" /></span>`}
            </th>
            <${Cell} side=${sides[0]} values=${a} others=${b} />
            <${Cell} side=${sides[1]} values=${b} others=${a} />
          </tr>`;
        })}
      </tbody>
    </table>
  <//>`;
}
