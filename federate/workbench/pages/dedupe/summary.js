// A finished job's counts, the columns that it compared, and its files.
import { html } from "../../vendor/preact.js";
import { Icon } from "../../components/icon.js";
import { Card } from "../../components/layout.js";
import { Notice } from "../../components/states.js";
import { count, number, percent } from "../../lib/format.js";
import { queryString } from "../../lib/routes.js";
import { jobPath } from "./jobs.js";

export const columnsOf = (field) => [...new Set(Object.values(field.columns).flat())];

function Figures({ report }) {
  const [exact, probable] = [report.exact_duplicates, report.probable_duplicates];
  const figures = [
    ["Rows", report.rows, report.inputs.length > 1 ? `in ${count(report.inputs.length, "file")}` : "in the file"],
    ["Duplicates", exact + probable, `${number(exact)} exact, ${number(probable)} probable`],
    ["Groups", report.groups_with_duplicates, "of two rows or more"],
    ["Distinct things", report.groups, "with one row for each"],
  ];
  return html`<dl class="job-figures">
    ${figures.map(
      ([name, value, note]) =>
        html`<div class="card">
          <dt class="muted small">${name}</dt>
          <dd class="job-figure">${number(value)}</dd>
          <dd class="muted small">${note}</dd>
        </div>`,
    )}
  </dl>`;
}

const Fields = ({ fields }) =>
  html`<${Card} title="Columns compared" lead="What each was taken for, and its share of the likeness.">
    ${!fields.length && html`<p class="muted">None could tell rows apart.</p>`}
    <ul class="plain-list job-fields">
      ${fields
        .toSorted((a, b) => b.importance - a.importance)
        .map(
          (field) =>
            html`<li>
              <span>
                <bdi>${columnsOf(field).join(", ")}</bdi>
                <span class="muted small"> as ${field.kind.replaceAll("_", " ")}</span>
              </span>
              <span class="share"><span style=${{ width: `${field.importance * 100}%` }}></span></span>
              <span class="number small">${percent(field.importance)}</span>
            </li>`,
        )}
    </ul>
  <//>`;

function Downloads({ job: { id, filename, report } }) {
  const stem = filename.replace(/(\.\w{1,8}){1,2}$/, "");
  const files = [
    ["All rows", "Rows of one group share a _key_out.", "result", {}],
    ["One row for each group", "The file without its duplicates.", "result", { representatives: true }],
    report.pairs_for_review > 0 &&
      ["Uncertain pairs", `${count(report.pairs_for_review, "pair")} left apart, side by side.`, "review", {}],
  ];
  return html`<${Card} title="Download" flush>
    <ul class="plain-list rows job-files">
      ${files.filter(Boolean).map(
        ([title, note, route, options]) =>
          html`<li class="row spread">
            <div>
              <h3>${title}</h3>
              <p class="muted small">${note}</p>
            </div>
            <span class="row tight">
              ${["CSV", "xlsx"].map((label) => {
                const format = label.toLowerCase();
                return html`<a
                  class="button compact"
                  href="${jobPath(id)}/${route}${queryString({ ...options, format })}"
                  download="${stem}-${title.toLowerCase().replaceAll(" ", "-")}.${format}"
                  aria-label="${title} as ${label}"
                  ><${Icon} name="download" />${label}</a
                >`;
              })}
            </span>
          </li>`,
      )}
    </ul>
  <//>`;
}

export const Summary = ({ job }) =>
  html`<${Figures} report=${job.report} />
    ${job.report.warnings.length > 0 &&
    html`<${Notice} tone="warn">${job.report.warnings.map((warning) => html`<p>${warning}</p>`)}<//>`}
    <div class="columns job-summary"><${Fields} fields=${job.report.fields} /><${Downloads} job=${job} /></div>`;
