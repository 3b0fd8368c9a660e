import { html } from "../../vendor/preact.js";
import { LoggedDecision } from "../../components/deciding.js";
import { Card } from "../../components/layout.js";
import { Empty, Loaded } from "../../components/states.js";
import { Badge, EntityLink, Time } from "../../components/terms.js";
import { Note, Pair, VerdictBadge } from "../../components/verdicts.js";
import { useApi } from "../../lib/hooks.js";
import { href } from "../../lib/routes.js";

const MOST_SHOWN = 200;
const BECAME = { split: "was split into", merge: "was merged into", rename: "became", removal: "was removed" };
const CAUSES = {
  build: "a build",
  rows: "pushed rows",
  decision: "decision",
  undo: "undoing decision",
  rollback: "a rollback",
};

const Change = ({ change }) =>
  html`<div class="stack tight">
    <div class="row">
      <${Badge}>${change.kind}<//>
      <span class="muted small">
        by ${CAUSES[change.cause]}${change.decision && ` #${change.decision}`}, <${Time} time=${change.time} />
      </span>
    </div>
    <p class="small">
      <${EntityLink} iri=${change.iri} /> ${BECAME[change.kind]}${" "}
      ${change.into.map((iri, at) => html`${at > 0 && ", "}<${EntityLink} iri=${iri} />`)}
    </p>
  </div>`;

const Proposal = ({ proposal }) =>
  html`<div class="stack tight">
    <div class="row">
      <${VerdictBadge} verdict=${proposal.verdict} />
      <span class="muted small">proposed by <bdi>${proposal.author}</bdi>, <${Time} time=${proposal.time} /></span>
      <a class="small" href=${href("proposals", { state: proposal.state, iri: proposal.a[0] })}>${proposal.state}</a>
    </div>
    <${Pair} a=${proposal.a} b=${proposal.b} />
    <${Note} text=${proposal.note} />
  </div>`;

export function History({ entity }) {
  const { iri } = entity;
  const feeds = [
    useApi("api/changes", { iri, limit: 10_000 }),
    useApi("api/decisions", { iri, limit: MOST_SHOWN }),
    useApi("api/proposals", { iri, limit: MOST_SHOWN }),
  ];
  const state = feeds.find((feed) => feed.error) ?? feeds.find((feed) => !feed.data) ?? feeds[0];
  return html`<${Loaded} state=${state}>
    ${() => {
      const [changes, decisions, proposals] = feeds.map((feed) => feed.data.items);
      const lines = [
        ...changes.toReversed().map((one) => [one, html`<${Change} change=${one} />`, "change"]),
        ...decisions.map((one) => [one, html`<${LoggedDecision} decision=${one} />`, "decision"]),
        ...proposals.map((one) => [one, html`<${Proposal} proposal=${one} />`, "proposal"]),
      ].sort(([a], [b]) => b.time.localeCompare(a.time));
      if (!lines.length) {
        return html`<${Card}><${Empty} title="Nothing has happened yet">Decisions, proposals, merges and splits show here.<//><//>`;
      }
      const lead = lines.length > MOST_SHOWN ? `The latest ${MOST_SHOWN} events.` : "The latest first.";
      return html`<${Card} title="History" lead=${lead} flush>
        <ol class="rows plain-list">
          ${lines.slice(0, MOST_SHOWN).map(([one, line, kind]) => html`<li key=${kind + one.id}>${line}</li>`)}
        </ol>
      <//>`;
    }}
  <//>`;
}
