import { html, useState } from "../vendor/preact.js";
import { Comparison, loadSides } from "../components/comparison.js";
import { ConfirmForm, DecisionForm } from "../components/deciding.js";
import { Dialog } from "../components/dialog.js";
import { Card, PageHeader, Pager, Tabs } from "../components/layout.js";
import { Empty, Loaded, NeedsRole } from "../components/states.js";
import { EntityLink, Time } from "../components/terms.js";
import { toast } from "../components/toast.js";
import { Note, Pair, VerdictBadge } from "../components/verdicts.js";
import { send } from "../lib/api.js";
import { useApi, useLoad } from "../lib/hooks.js";
import { recordOf, brief } from "../lib/model.js";
import { offsetOf } from "../lib/paging.js";
import { go, href } from "../lib/routes.js";
import { useSession } from "../lib/session.js";

const PER_PAGE = 10;
const STATES = { open: "Open", accepted: "Accepted", rejected: "Rejected" };

export default function Proposals({ params }) {
  const state = Object.hasOwn(STATES, params.state) ? params.state : "open";
  const [iri, offset] = [[params.iri].flat()[0], offsetOf(params)];
  const list = useApi("api/proposals", { state, iri, offset, limit: PER_PAGE });
  const tabs = Object.entries(STATES).map(([name, label]) => ({
    label,
    href: href("proposals", { state: name, iri }),
    current: name === state,
    count: name === state && list.data?.total,
  }));
  const lead = iri
    ? html`On <${EntityLink} iri=${iri} label=${brief(recordOf(iri).iri)} />. <a href=${href("proposals")}>Show all</a>`
    : "What readers say is the same, or differs. An accepted proposal becomes a decision.";
  return html`<${PageHeader} title="Proposals" lead=${lead} />
    <${Tabs} label="States" tabs=${tabs} />
    <${Loaded} state=${list}>
      ${(page) => html`
        ${state === "open" && page.total > 0 && html`<${NeedsRole} role="steward" to="accept or reject" />`}
        ${page.items.map((proposal) => html`<${Proposal} key=${proposal.id} proposal=${proposal} />`)}
        ${!page.total &&
        html`<${Card}>
          <${Empty} title="No ${state} proposals">
            To make one, <a href=${href("search")}>find an entity</a>, and propose a merge or split off a record.
          <//>
        <//>`}
        <${Pager} ...${page} onChange=${(next) => go(href("proposals", { state, iri, offset: next }))} />
      `}
    <//>`;
}

function Proposal({ proposal }) {
  const mayAnswer = useSession().may("steward");
  const isOpen = proposal.state === "open";
  const sides = useLoad(isOpen ? proposal.id : null, (signal) => loadSides(proposal.a, proposal.b, signal));
  const [dialog, open] = useState();
  const onClose = () => open();
  const path = `api/proposals/${proposal.id}`;
  const reject = async (reason) => {
    await send("POST", `${path}/reject`, { reason });
    toast("Rejected.");
  };
  return html`<article class="card flush proposal" aria-label="Proposal ${proposal.id}">
    <header>
      <div class="stack tight">
        <div class="row">
          <${VerdictBadge} verdict=${proposal.verdict} />
          <span><bdi>${proposal.author}</bdi> says that these ${proposal.verdict === "same" ? "are the same" : "differ"}</span>
          <span class="muted small"><${Time} time=${proposal.time} /></span>
        </div>
        <${Note} text=${proposal.note} />
      </div>
      ${isOpen &&
      mayAnswer &&
      html`<div class="row">
        <button onClick=${() => open("reject")}>Reject…</button>
        <button class="primary" onClick=${() => open("accept")}>Accept…</button>
      </div>`}
    </header>
    ${isOpen && !sides.error
      ? html`<${Loaded} state=${sides}>${(loaded) => html`<${Comparison} sides=${loaded} />`}<//>`
      : html`<div class="rows">
          <div class="stack tight">
            <${Pair} a=${proposal.a} b=${proposal.b} />
            <p class="muted small">
              ${isOpen
                ? sides.error.message
                : html`${STATES[proposal.state]} by <bdi>${proposal.answered_by}</bdi>, <${Time} time=${proposal.answered_at} />`}
            </p>
            <${Note} text=${proposal.reason} />
          </div>
        </div>`}
    ${dialog === "accept" &&
    html`<${Dialog} title="Accept the proposal" onClose=${onClose}>
      <${DecisionForm} path="${path}/accept" verb="Accept" done="Accepted." onClose=${onClose} />
    <//>`}
    ${dialog === "reject" &&
    html`<${Dialog} title="Reject the proposal" onClose=${onClose}>
      <${ConfirmForm} verb="Reject" noteLabel="Why? (optional)" onConfirm=${reject} onClose=${onClose} />
    <//>`}
  </article>`;
}
