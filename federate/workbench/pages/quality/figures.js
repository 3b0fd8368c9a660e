import { html } from "../../vendor/preact.js";
import { Card, Pager, Scrolling } from "../../components/layout.js";
import { Empty } from "../../components/states.js";
import { Badge, TermName } from "../../components/terms.js";
import { number } from "../../lib/format.js";
import { labelOf, shorten } from "../../lib/model.js";
import { offsetOf } from "../../lib/paging.js";
import { go, href } from "../../lib/routes.js";
import { DIMENSIONS, MEASURES, MERGED, measureName, scoreText, scoreTone } from "./measures.js";
import { Owner } from "./scores.js";

const LIMIT = 15;

/** A shape's path may be several properties, each in angle brackets. */
export const pathText = (path) => (path.includes("<") ? path.replace(/<([^>]*)>/g, (_, iri) => shorten(iri)) : labelOf(path));

const FACETS = [
  { name: "source", any: "All sources", of: (figure) => figure.source ?? MERGED, text: (name) => (name === MERGED ? "Merged entities" : name) },
  { name: "dimension", any: "All dimensions", of: (figure) => figure.dimension, text: (name) => DIMENSIONS[name] ?? name },
  { name: "property", any: "All properties", of: (figure) => figure.property, text: pathText },
];

function Facet({ facet: { name, any, of, text }, figures, chosen = "", onChange }) {
  const values = [...new Set([...figures.map(of), chosen])].filter(Boolean);
  return html`<select aria-label="Filter by ${name}" value=${chosen} onChange=${(event) => onChange({ [name]: event.target.value })}>
    <option value="">${any}</option>
    ${values.map((value) => html`<option value=${value}>${text(value)}</option>`)}
  </select>`;
}

function Row({ figure }) {
  const { measure, source, property, type, faulty, total, unit, score, usual } = figure;
  const counted = `${number(faulty)} of ${number(total)} ${unit}`;
  const commonest = Object.keys(figure.forms).find((form) => form !== usual);
  return html`<tr>
    <td>
      <span title=${MEASURES.get(measure)?.[1]}>${measureName(measure)}</span>
      ${commonest && html`<div class="muted small"><code>${shorten(commonest)}</code>, not <code>${shorten(usual ?? "")}</code></div>`}
    </td>
    <td><${Owner} source=${source} /></td>
    <td>
      ${property ? html`<span title=${shorten(property)}>${pathText(property)}</span>` : html`<span class="muted">Whole ${unit}</span>`}
      ${type && html`<span class="muted"> of <${TermName} iri=${type} /></span>`}
    </td>
    <td class="number">${faulty ? html`<a href=${href("quality", { measure, source, property, type })}>${counted}</a>` : counted}</td>
    <td class="number"><${Badge} tone=${scoreTone(score)}>${scoreText(score)}<//></td>
  </tr>`;
}

export function Figures({ figures, params }) {
  const shown = figures
    .filter((figure) => (params.all || figure.faulty) && FACETS.every(({ name, of }) => !params[name] || of(figure) === params[name]))
    .sort((a, b) => a.score - b.score || b.faulty - a.faulty);
  const offset = offsetOf(params) < shown.length ? offsetOf(params) : 0;
  const set = (changes) => go(href("quality", { ...params, offset: null, ...changes }), { replace: true });
  const filters = html`<div class="row figure-filters">
    ${FACETS.map((facet) => html`<${Facet} facet=${facet} figures=${figures} chosen=${params[facet.name]} onChange=${set} />`)}
    <label class="row small">
      <input type="checkbox" checked=${Boolean(params.all)} onChange=${(event) => set({ all: event.target.checked || null })} />
      With the faultless
    </label>
  </div>`;
  return html`<${Card} title="Faults" lead="The worst first. A count leads to its examples." actions=${filters} flush>
    ${shown.length
      ? html`<${Scrolling} label="Faults">
            <table class="figures">
              <thead>
                <tr>
                  ${["Measure", "Source", "Property"].map((name) => html`<th scope="col">${name}</th>`)}
                  ${["Faulty", "Score"].map((name) => html`<th scope="col" class="number">${name}</th>`)}
                </tr>
              </thead>
              <tbody>
                ${shown.slice(offset, offset + LIMIT).map((figure) => html`<${Row} figure=${figure} />`)}
              </tbody>
            </table>
          <//>
          <${Pager} total=${shown.length} limit=${LIMIT} offset=${offset} onChange=${(next) => set({ offset: next || null })} />`
      : html`<${Empty} title="No faults here">The measures found nothing wrong in this selection.<//>`}
  <//>`;
}
