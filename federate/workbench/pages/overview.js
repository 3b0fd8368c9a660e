import { html } from "../vendor/preact.js";
import { Card, PageHeader } from "../components/layout.js";
import { Loaded, Notice } from "../components/states.js";
import { Badge, Time } from "../components/terms.js";
import { count } from "../lib/format.js";
import { useApi } from "../lib/hooks.js";
import { LastAttempt, withCode } from "./overview/attempt.js";
import { Duplicates, Overlaps, Quality, Sizes } from "./overview/charts.js";
import { Diagram } from "./overview/diagram.js";
import { Headlines } from "./overview/headlines.js";
import { Sources } from "./overview/sources.js";

const Warnings = ({ warnings }) =>
  warnings.length > 0 &&
  html`<${Card} title="Warnings of the last build" flush>
    <ul class="plain-list rows build-warnings">
      ${[...Map.groupBy(warnings, String)].map(
        ([warning, { length }]) =>
          html`<li>
            ${withCode(warning)}
            ${length > 1 && html` <${Badge}>${length} times<//>`}
          </li>`,
      )}
    </ul>
  <//>`;

export default function Overview() {
  const state = useApi("api/overview");
  const lead =
    state.data &&
    html`Built <${Time} time=${state.data.built_at} /> from ${count(state.data.sources.length, "source")}. The counts
      include every decision and push since.
      ${state.data.last_attempt && html` Sources last checked <${Time} time=${state.data.last_attempt.ended} />.`}`;
  return html`<${PageHeader} title="Overview" lead=${lead} />
    <${Loaded} state=${state}>
      ${(overview) =>
        html`<${LastAttempt} attempt=${overview.last_attempt} />
          ${!overview.current &&
          !overview.last_attempt?.reason &&
          html`<${Notice} tone="warn">
            Files have changed since this build. <code>federate build</code> brings it up to date while the server runs.
          <//>`}
          <${Headlines} overview=${overview} />
          <div class="overview-grid">
            <${Diagram} sources=${overview.sources} rules=${overview.rules} />
            <div class="stack">
              <${Sizes} sizes=${overview.sizes} />
              <${Quality} />
            </div>
          </div>
          <${Sources} sources=${overview.sources} />
          <div class="overview-grid even">
            <${Duplicates} classes=${overview.classes} total=${overview.classes_total} />
            <${Overlaps} overlaps=${overview.overlaps} />
          </div>
          <${Warnings} warnings=${overview.warnings} />`}
    <//>`;
}
