import { html } from "../../vendor/preact.js";
import { count, number, percent } from "../../lib/format.js";
import { useApi } from "../../lib/hooks.js";
import { href } from "../../lib/routes.js";

const Headline = ({ label, value, note, to }) =>
  html`<li>
    <a class="card headline" href=${to}>
      <span class="muted">${label}</span>
      <strong>${value === undefined ? "–" : number(value)}</strong>
      <span class="muted small">${note}</span>
    </a>
  </li>`;

/** It loads by itself, since a new build's queue takes a while. */
function Waiting({ label, page, params, what }) {
  const { data, error } = useApi(`api/${page}`, { ...params, limit: 1 });
  const note = error ? "Could not be counted" : !data ? "Counting…" : data.total ? what : "Nothing is waiting";
  return html`<${Headline} label=${label} value=${data?.total} note=${note} to=${href(page)} />`;
}

export function Headlines({ overview: { counts } }) {
  const share = counts.duplicates / (counts.records || 1);
  return html`<ul class="plain-list headlines">
    <${Headline} label="Entities" value=${counts.entities} note="From ${count(counts.records, "record")}" to=${href("search")} />
    <${Headline}
      label="Merged entities"
      value=${counts.merged}
      note="With several records"
      to=${href("search", { min_records: 2 })}
    />
    <${Headline}
      label="Duplicates found"
      value=${counts.duplicates}
      note="${percent(share)} of all records"
      to=${href("search", { min_records: 2 })}
    />
    <${Waiting} label="To review" page="review" what="Questions for a steward" />
    <${Waiting} label="Open proposals" page="proposals" params=${{ state: "open" }} what="To accept or reject" />
  </ul>`;
}
