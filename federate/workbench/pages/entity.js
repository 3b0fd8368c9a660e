import { html, useState } from "../vendor/preact.js";
import { Icon } from "../components/icon.js";
import { Card, PageHeader, Tabs } from "../components/layout.js";
import { Empty, Loaded, Notice } from "../components/states.js";
import { Badge, RecordName, TermName } from "../components/terms.js";
import { nameOf } from "../lib/entity.js";
import { count, number } from "../lib/format.js";
import { useApi } from "../lib/hooks.js";
import { entityHref, href } from "../lib/routes.js";
import { useSession } from "../lib/session.js";
import { Data } from "./entity/data.js";
import { History } from "./entity/history.js";
import { Links } from "./entity/links.js";
import { MergeDialog } from "./entity/merging.js";
import { Profile } from "./entity/profile.js";
import { Records } from "./entity/records.js";
import { SplitDialog } from "./entity/splitting.js";

const LIMITS = [500, 10_000];
const VIEWS = {
  "": ["Profile", Profile],
  records: ["Records", Records],
  links: ["Links", Links],
  history: ["History", History],
  data: ["JSON and RDF", Data],
};
const PAGED = ["golden", "values", "incoming", "outgoing", "links"];

export default function EntityPage({ params }) {
  return html`<${Fetched} key=${params.iri} params=${params} />`;
}

function Fetched({ params }) {
  const [limit, setLimit] = useState(LIMITS[0]);
  const state = useApi("api/entity", { iri: params.iri ?? " ", limit, partial: true }, { keep: true });
  const status = state.error?.status;
  if (status === 404 || status === 410) {
    return html`<${PageHeader} title=${status === 410 ? "This entity is gone" : "There is no such entity"} />
      <${Card}><${Empty} title=${state.error.message}><a href=${href("search")}>Search</a> for it by name.<//><//>`;
  }
  const onMore = limit < LIMITS[1] && (() => setLimit(LIMITS[1]));
  return html`<${Loaded} state=${state}>${(entity) => html`<${Entity} ...${{ entity, params, onMore }} />`}<//>`;
}

function Entity({ entity, params, onMore }) {
  const session = useSession();
  const [dialog, open] = useState();
  const view = Object.hasOwn(VIEWS, params.view) ? params.view : "";
  const counts = { records: entity.records.length, links: entity.links_total };
  const tabs = Object.entries(VIEWS).map(([name, [label]]) => ({
    label,
    href: entityHref(params.iri, { view: name }),
    current: name === view,
    count: counts[name],
  }));
  const sources = new Set(entity.records.map((record) => record.source));
  const lead = html`<div class="row">
    ${entity.types.map((iri) => html`<${Badge} tone="accent"><${TermName} iri=${iri} /><//>`)}
    <span class="small">${count(entity.records.length, "record")} from ${count(sources.size, "source")}</span>
    <code class="entity-iri">${entity.iri}</code>
  </div>`;
  const onClose = () => open();
  return html`<${PageHeader} title=${nameOf(entity)} lead=${lead}>
      <button onClick=${() => open({ merge: true })}>
        <${Icon} name="merge" />${session.may("steward") ? "Merge with…" : "Propose a merge…"}
      </button>
    <//>
    <${Caveats} entity=${entity} onMore=${onMore} />
    <${Tabs} label="Views of this entity" tabs=${tabs} />
    <${VIEWS[view][1]} entity=${entity} params=${params} onSplit=${(record) => open({ record })} />
    ${dialog?.merge && html`<${MergeDialog} entity=${entity} onClose=${onClose} />`}
    ${dialog?.record && html`<${SplitDialog} entity=${entity} record=${dialog.record} onClose=${onClose} />`}`;
}

function Caveats({ entity, onMore }) {
  const cut = PAGED.filter((list) => entity[`${list}_total`] > entity[list].length);
  const words = { golden: "golden values", incoming: "references to it", outgoing: "references from it" };
  const told = cut.map(
    (list) => `${number(entity[list].length)} of ${number(entity[`${list}_total`])} ${words[list] ?? list}`,
  );
  return html`${entity.missing.length > 0 &&
    html`<${Notice} tone="warn">This is incomplete, since ${entity.missing.join(" and ")} did not answer.<//>`}
    ${entity.quarantined.map(
      (record) => html`<${Notice} tone="warn">
        <${RecordName} record=${record} linked=${false} /> is quarantined, and so no part of this entity.${" "}
        ${record.reasons.join(" ")}
      <//>`,
    )}
    ${cut.length > 0 &&
    html`<${Notice}>
      This page shows ${told.join(", and ")}.${" "}
      ${onMore
        ? html`<button class="link" onClick=${onMore}>Load more</button>`
        : html`<a href=${entityHref(entity.iri, { view: "data", format: "sparql" })}>SPARQL gives the rest.</a>`}
    <//>`}`;
}
