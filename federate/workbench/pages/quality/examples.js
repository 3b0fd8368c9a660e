// What one figure, or one count of violations, is made of.
import { html } from "../../vendor/preact.js";
import { Icon } from "../../components/icon.js";
import { Card, PageHeader, Pager, Scrolling } from "../../components/layout.js";
import { Empty, Loaded } from "../../components/states.js";
import { EntityLink, SourceTag, TermName } from "../../components/terms.js";
import { count } from "../../lib/format.js";
import { useApi } from "../../lib/hooks.js";
import { useLabel } from "../../lib/labels.js";
import { brief } from "../../lib/model.js";
import { offsetOf } from "../../lib/paging.js";
import { go, href, queryString } from "../../lib/routes.js";
import { pathText } from "./figures.js";
import { MEASURES, measureName } from "./measures.js";
import { Owner } from "./scores.js";
import { constraintText } from "./violations.js";

const LIMIT = 25;

const Named = ({ iri }) => html`<${EntityLink} iri=${iri} label=${useLabel(iri)} />`;
const Value = ({ value }) => html`<bdi class="example-value">${brief(value)}</bdi>`;
const Stated = ({ source, value }) => html`<div><${SourceTag} source=${source} /> <${Value} value=${value ?? ""} /></div>`;
const place = ({ file, line, key }) => [file, line && `line ${line}`, key && `key ${key}`].filter(Boolean).join(", ");

/** `columns` has a function for each heading. A column that has nothing to show is left out. */
function Table({ items, columns }) {
  const used = Object.entries(columns).filter(([, cell]) => items.some(cell));
  return html`<table class="figures">
    <thead>
      <tr>
        ${used.map(([name]) => html`<th scope="col">${name}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${items.map((item) => html`<tr>${used.map(([name, cell]) => html`<td data-label=${name}>${cell(item)}</td>`)}</tr>`)}
    </tbody>
  </table>`;
}

/** The rows behind the examples come second, since finding them reads their sources again. */
function useExamples(path) {
  const quick = useApi(`${path}&rows=false`);
  const whole = useApi(quick.data ? path : null);
  return whole.data ? whole : { ...quick, rowsNote: whole.error?.message ?? "Finding the rows that they came from…" };
}

function Listing({ title, lead, params, state, columns, children }) {
  const turn = (offset) => go(href("quality", { ...params, offset: offset || null }));
  return html`<a class="row tight back" href=${href("quality")}><${Icon} name="left" />Quality</a>
    <${PageHeader} title=${title} lead=${lead} />
    <div class="row"><${Owner} source=${params.source} />${children}</div>
    <${Loaded} state=${state} label="Finding the examples…">
      ${({ items, total }) =>
        html`<${Card} title=${count(total, "example")} lead=${state.rowsNote} flush>
          ${items.length
            ? html`<${Scrolling} label="Examples"><${Table} items=${items} columns=${columns} /><//>`
            : html`<${Empty} title="Nothing here">What the report counted may have been mended since.<//>`}
          <${Pager} total=${total} limit=${LIMIT} offset=${offsetOf(params)} onChange=${turn} />
        <//>`}
    <//>`;
}

const EXAMPLE = {
  Entity: ({ entity, record }) => (entity ? html`<${Named} iri=${entity} />` : record && brief(record)),
  Value: ({ value }) => value !== null && html`<${Value} value=${value} />`,
  Fault: ({ detail }) => detail,
  "Compared with": ({ other }) => other && html`<${Stated} source=${other.source} value=${other.value ?? other.record} />`,
  Row: (example) => place(example) && html`<span class="muted">${place(example)}</span>`,
};

export function Examples({ params }) {
  const { measure, source, property, type } = params;
  const query = queryString({ measure, source, property, type, limit: LIMIT, offset: offsetOf(params) });
  // An empty property asks for the figure about whole records, and none for those of all properties.
  const state = useExamples(`api/quality/examples${query}${property ? "" : "&property="}`);
  const title = measureName(measure) + (property ? `: ${pathText(property)}` : "");
  return html`<${Listing} title=${title} lead=${MEASURES.get(measure)?.[1]} params=${params} state=${state} columns=${EXAMPLE}>
    ${type && html`<span class="badge"><${TermName} iri=${type} /></span>`}
  <//>`;
}

const VIOLATION = {
  Entity: ({ entity, label, focus }) => (entity ? html`<${EntityLink} iri=${entity} label=${label} />` : focus),
  Message: ({ message }) => message,
  Values: ({ value, values }) =>
    values.length ? values.map((one) => html`<${Stated} ...${one} />`) : value !== null && html`<${Value} value=${value} />`,
  Rows: ({ rows }) => rows.length > 0 && rows.map((row) => html`<div class="muted">${place(row)}</div>`),
};

export function ViolationExamples({ params }) {
  const { shape, path, constraint = "", severity, source } = params;
  const page = { limit: LIMIT, offset: offsetOf(params) };
  const state = useExamples(`api/quality/violations${queryString({ shape, path, constraint, severity, source, ...page })}`);
  const title = constraintText(constraint) + (path ? `: ${pathText(path)}` : "");
  return html`<${Listing} title=${title} lead="What fails the shape ${brief(shape)}." params=${params} state=${state} columns=${VIOLATION} />`;
}
