import { html } from "../../vendor/preact.js";
import { Icon } from "../../components/icon.js";
import { count, number } from "../../lib/format.js";
import { labelOf, model, shorten, sourceColour, sourceNames } from "../../lib/model.js";

const MOST_TOGGLES = 8;
const BUILT_IN = { "canonical IRI": "Canonical IRIs", "steward decision": "Decisions" };

export const filtersIn = ({ type, source = [], min_records, max_records, link }) => ({
  type,
  source: [source].flat(),
  min_records,
  max_records,
  link,
});

export const isFiltered = (filters) => Object.values(filters).flat().some(Boolean);

export const ruleText = (name) => (Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : name.replace(/^linksets\//, ""));

export function sizeText({ min_records, max_records }) {
  const [least, most] = [Number(min_records ?? 1), Number(max_records)];
  if (!max_records) return `${number(least)} or more records`;
  return least === most ? count(least, "record") : `${number(least)} to ${number(most)} records`;
}

const Chip = ({ text, onRemove }) =>
  html`<button class="chip chosen" aria-label="Remove the filter: ${text}" onClick=${onRemove}>
    <span>${text}</span><${Icon} name="close" />
  </button>`;

function ClassChoice({ type = "", onChange }) {
  const iris = model.classes.map((one) => one.iri);
  const chosen = iris.find((iri) => shorten(iri) === type) ?? String(type);
  return html`<select aria-label="Class" value=${chosen} onChange=${(event) => onChange(event.target.value)}>
    <option value="">Any class</option>
    ${[...new Set([...iris, chosen])].filter(Boolean).map((iri) => html`<option value=${iri}>${labelOf(iri)}</option>`)}
  </select>`;
}

/** A few sources are buttons. Of many, only the chosen are, and a menu adds more. */
function SourceChoice({ chosen, onChange }) {
  const names = sourceNames();
  const shown = new Set([...(names.length > MOST_TOGGLES ? [] : names), ...chosen]);
  const others = names.filter((name) => !shown.has(name));
  const toggle = (name) => onChange(chosen.includes(name) ? chosen.filter((one) => one !== name) : [...chosen, name]);
  return html`<div class="row tight" role="group" aria-label="Has a record in each of">
    <span class="muted small" aria-hidden="true">${chosen.length > 1 ? "In each of" : "In"}</span>
    ${[...shown].map(
      (name) =>
        html`<button
          key=${name}
          class="chip source ${chosen.includes(name) ? "chosen" : ""}"
          style=${{ "--source": sourceColour(name) }}
          aria-pressed=${chosen.includes(name)}
          onClick=${() => toggle(name)}
        >
          <span>${name}</span>${chosen.includes(name) && html`<${Icon} name="close" />`}
        </button>`,
    )}
    ${others.length > 0 &&
    html`<select aria-label="Add a source" value="" onChange=${(event) => toggle(event.target.value)}>
      <option value="">${chosen.length ? "And in…" : "Any source"}</option>
      ${others.map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
    </select>`}
  </div>`;
}

export function Filters({ filters, onChange }) {
  const set = (changes) => onChange({ ...filters, ...changes });
  return html`<div class="row search-filters">
    <${ClassChoice} type=${filters.type} onChange=${(type) => set({ type })} />
    <${SourceChoice} chosen=${filters.source} onChange=${(source) => set({ source })} />
    ${(filters.min_records || filters.max_records) &&
    html`<${Chip} text=${sizeText(filters)} onRemove=${() => set({ min_records: null, max_records: null })} />`}
    ${filters.link &&
    html`<${Chip} text="Linked by ${ruleText(String(filters.link))}" onRemove=${() => set({ link: null })} />`}
  </div>`;
}
