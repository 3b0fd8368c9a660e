import { html } from "../../vendor/preact.js";
import { Card, Scrolling, usePage } from "../../components/layout.js";
import { Badge, SourceTag, Time } from "../../components/terms.js";
import { count, number } from "../../lib/format.js";
import { href } from "../../lib/routes.js";

const PER_PAGE = 20;

function freshness({ changed, live, copied }) {
  if (changed === null) return ["warn", "Unknown", "federation.toml cannot be read."];
  if (changed) return ["warn", "Changed since", "Its files, mapping or settings have changed since it was read."];
  if (live) return ["accent", "Live", "Its values are read for each query, and its links are those of the build."];
  if (copied) return ["", "Copied from a server", "Changes there show after the next build."];
  return ["good", "Up to date", "Its files are as the build read them."];
}

function Row({ source }) {
  const [tone, state, meaning] = freshness(source);
  const { name, rejected, quarantined, pushed } = source;
  return html`<tr>
    <th scope="row"><${SourceTag} source=${name} /></th>
    <td class="muted">${source.kind ?? "unknown"}</td>
    <td>
      <${Badge} tone=${tone} title=${meaning}>${state}<//>${" "}
      <span class="muted small">
        read <${Time} time=${source.read_at} />
        ${pushed > 0 && html`, ${count(pushed, "key")} pushed, the last <${Time} time=${source.pushed_at} />`}
      </span>
    </td>
    <td class="number">${count(source.read, source.unit.slice(0, -1))}</td>
    <td class="number">
      ${rejected > 0 &&
      html`<div><a href=${href("quality", { source: name, measure: "rejected" })}>${number(rejected)} rejected</a></div>`}
      ${quarantined > 0 &&
      html`<div>
        <a href=${href("quality", { source: name, measure: "quarantined" })}>${number(quarantined)} quarantined</a>
      </div>`}
      ${!rejected && !quarantined && html`<span class="muted">none</span>`}
    </td>
    <td class="number">${number(source.records)}</td>
    <td class="number">
      <a href=${href("search", { source: name })} aria-label="${count(source.entities, "entity", "entities")} in ${name}">
        ${number(source.entities)}
      </a>
    </td>
  </tr>`;
}

export function Sources({ sources }) {
  const [shown, pager] = usePage(sources, PER_PAGE);
  return html`<${Card} title="Sources" flush>
    <${Scrolling} label="Sources">
      <table class="source-table">
        <thead>
          <tr>
            ${["Source", "Kind", "Freshness"].map((name) => html`<th scope="col">${name}</th>`)}
            ${["Read", "Left out", "Records", "Entities"].map((name) => html`<th scope="col" class="number">${name}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${shown.map((source) => html`<${Row} source=${source} />`)}
        </tbody>
      </table>
    <//>
    ${pager}
  <//>`;
}
