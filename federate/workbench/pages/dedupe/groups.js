// One page of a job's groups, with the cells that differ from each representative's marked.
import { html, useRef, useState } from "../../vendor/preact.js";
import { Card, Pager, Scrolling } from "../../components/layout.js";
import { Empty, Loaded } from "../../components/states.js";
import { Badge } from "../../components/terms.js";
import { request } from "../../lib/api.js";
import { count, number, percent } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { go, href } from "../../lib/routes.js";
import { jobPath } from "./jobs.js";
import { columnsOf } from "./summary.js";

const PAGE = 20;
const FIRST_ROWS = 6;
const LONGEST_CELL = 300;
const ADDED = ["_source", "_key_in", "_key_out", "_score"];

// A 64-bit id would lose its last digits as a number.
const exactNumbers = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;

async function loadGroups(id, params, signal) {
  const response = await request(`${jobPath(id)}/groups`, { params, signal });
  return JSON.parse(await response.text(), exactNumbers);
}

const textOf = (cell) => String(cell ?? "").trim();

function Cell({ cell, against, isCompared }) {
  const text = textOf(cell);
  const shown = html`<bdi>${text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text}</bdi>`;
  if (!isCompared) return html`<td class="muted">${shown}</td>`;
  if (text === textOf(against)) return html`<td>${shown}</td>`;
  return html`<td>${text ? html`<mark>${shown}</mark>` : html`<span class="muted blank-cell">blank</span>`}</td>`;
}

function Group({ group: { rows, size }, columns, compared }) {
  const [isOpen, setOpen] = useState(false);
  const shown = isOpen ? rows : rows.slice(0, FIRST_ROWS);
  return html`<tbody>
    ${shown.map(
      (row, at) =>
        html`<tr class=${at ? null : "representative"}>
          <th scope="row" class="number muted">${number(row._key_in)}</th>
          <td>${at ? percent(row._score) : html`<${Badge} tone="accent">Representative<//>`}</td>
          ${columns.map(
            (name) => html`<${Cell} cell=${row[name]} against=${rows[0][name]} isCompared=${compared.has(name)} />`,
          )}
        </tr>`,
    )}
    ${size > shown.length &&
    html`<tr>
      <td></td>
      <td colspan=${columns.length + 1} class="muted">
        ${isOpen
          ? `The download has its other ${count(size - shown.length, "row")}.`
          : html`<button class="link" onClick=${() => setOpen(true)}>Show more of its ${number(size)} rows</button>`}
      </td>
    </tr>`}
  </tbody>`;
}

function Table({ page, report }) {
  const own = page.columns.filter((name) => !ADDED.includes(name));
  const columns = report.inputs.length > 1 ? ["_source", ...own] : own;
  const compared = new Set(report.fields.flatMap(columnsOf));
  return html`<${Scrolling} label="Duplicate groups">
    <table class="job-groups">
      <thead>
        <tr>
          <th scope="col" class="number">Row</th>
          <th scope="col">Likeness</th>
          ${columns.map((name) => html`<th scope="col">${name === "_source" ? "File" : name}</th>`)}
        </tr>
      </thead>
      ${page.items.map(
        (group) => html`<${Group} key=${group.key} group=${group} columns=${columns} compared=${compared} />`,
      )}
    </table>
  <//>`;
}

export function Groups({ job: { id, report }, params }) {
  const total = report.groups_with_duplicates;
  const order = params.order === "score" ? "score" : "size";
  const offset = params.offset > 0 && params.offset < total ? Math.floor(params.offset) : 0;
  const load = (signal) => loadGroups(id, { order, offset, limit: PAGE }, signal);
  const state = useLoad(total ? `${order} ${offset}` : null, load, { keep: true });
  const top = useRef();
  if (!total) return html`<${Card}><${Empty} title="No duplicates">Each row seems to be about a thing of its own.<//><//>`;

  const show = (view) => go(href("dedupe", { job: id, order, ...view }), { replace: true });
  const turn = (offset) => (show({ offset }), top.current.scrollIntoView());
  const orders = html`<select aria-label="Order" value=${order} onChange=${(event) => show({ order: event.target.value })}>
    <option value="size">Largest first</option>
    <option value="score">Least alike first</option>
  </select>`;
  const lead = "Marked cells differ from the group's representative. Grey columns were not compared.";
  return html`<div class="job-groups-card" ref=${top}>
    <${Card} title="Duplicate groups" lead=${lead} actions=${orders} flush>
      <${Loaded} state=${state}>${(page) => html`<${Table} page=${page} report=${report} />`}<//>
      <${Pager} total=${total} limit=${PAGE} offset=${offset} onChange=${turn} />
    <//>
  </div>`;
}
