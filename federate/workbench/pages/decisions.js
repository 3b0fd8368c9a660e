import { html } from "../vendor/preact.js";
import { LoggedDecision } from "../components/deciding.js";
import { Icon } from "../components/icon.js";
import { Card, PageHeader, Pager } from "../components/layout.js";
import { Empty, Loaded } from "../components/states.js";
import { useApi } from "../lib/hooks.js";
import { offsetOf } from "../lib/paging.js";
import { go, href, queryString } from "../lib/routes.js";

const PER_PAGE = 25;
const DOWNLOADS = [
  ["CSV", "csv", "decisions.csv"],
  ["Turtle", "ttl", "decisions.ttl"],
  ["SSSOM", "sssom", "decisions.sssom.tsv"],
];

export default function Decisions({ params }) {
  const log = useApi("api/decisions", { offset: offsetOf(params), limit: PER_PAGE });
  return html`<${PageHeader} title="Decisions" lead="They hold through every build. Those that stand download as a LinkSet.">
      ${log.data?.total > 0 &&
      DOWNLOADS.map(
        ([label, format, file]) =>
          html`<a class="button" download=${file} href="api/export/decisions${queryString({ format })}">
            <${Icon} name="download" />${label}
          </a>`,
      )}
    <//>
    <${Loaded} state=${log}>
      ${(page) => html`<${Card} flush>
        ${page.total
          ? html`<ol class="rows plain-list decision-log">
              ${page.items.map((decision) => html`<li key=${decision.id}><${LoggedDecision} decision=${decision} /></li>`)}
            </ol>`
          : html`<${Empty} title="No decisions yet">
              Start with the <a href=${href("review")}>review queue</a>, or split or merge on an entity's page.
            <//>`}
        <${Pager} ...${page} onChange=${(next) => go(href("decisions", { offset: next }))} />
      <//>`}
    <//>`;
}
