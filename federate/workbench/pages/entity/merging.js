import { html, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import { Comparison, loadSides } from "../../components/comparison.js";
import { DecisionForm, ProposalForm } from "../../components/deciding.js";
import { Dialog } from "../../components/dialog.js";
import { Icon } from "../../components/icon.js";
import { Empty, Loaded } from "../../components/states.js";
import { SourceTags } from "../../components/terms.js";
import { get } from "../../lib/api.js";
import { nameOf } from "../../lib/entity.js";
import { useDebounced, useLoad } from "../../lib/hooks.js";
import { brief } from "../../lib/model.js";
import { useSession } from "../../lib/session.js";

const MOST_OFFERED = 8;
const LOOKS_LIKE_IRI = /^[\w-]+:\S+$/;

export function MergeDialog({ entity, onClose }) {
  const mayDecide = useSession().may("steward");
  const [text, setText] = useState(entity.label ?? "");
  const [other, choose] = useState();
  const pair = other && { a: entity.iri, b: other.iri, verdict: "same" };
  const sides = useLoad(other?.iri, (signal) => loadSides([pair.a], [pair.b], signal));
  return html`<${Dialog} title=${mayDecide ? "Merge with another entity" : "Propose a merge"} onClose=${onClose}>
    ${other
      ? html`<div><button class="compact" onClick=${() => choose()}><${Icon} name="left" />Choose another</button></div>
          <${Loaded} state=${sides}>${(loaded) => html`<${Comparison} sides=${loaded} />`}<//>
          ${mayDecide
            ? html`<${DecisionForm} path="api/decisions" body=${pair} verb="Merge" done="Merged." onClose=${onClose} />`
            : html`<${ProposalForm} pair=${pair} onClose=${onClose} />`}`
      : html`<${Picker} ...${{ entity, text, setText }} onChoose=${choose} />`}
  <//>`;
}

async function find(q, signal) {
  if (!LOOKS_LIKE_IRI.test(q)) return (await get("api/entities", { q, limit: MOST_OFFERED + 1 }, signal)).items;
  return [await get("api/entity", { iri: q, limit: 1, partial: true }, signal)];
}

function Picker({ entity, text, setText, onChoose }) {
  const input = useRef();
  const q = useDebounced(text.trim());
  const hits = useLoad(q, (signal) => (q ? find(q, signal) : Promise.resolve([])), { keep: true });
  useLayoutEffect(() => {
    // After the dialog has opened.
    queueMicrotask(() => (input.current.focus(), input.current.select()));
  }, []);
  return html`<label class="field">
      Find it by its name, another value or its IRI
      <input ref=${input} type="search" value=${text} onInput=${(event) => setText(event.target.value)} />
    </label>
    <${Loaded} state=${hits}>
      ${(items) => {
        const others = items.filter((hit) => hit.iri !== entity.iri).slice(0, MOST_OFFERED);
        if (!others.length) return html`<${Empty} title="No other entity matches">Try fewer words, or another value.<//>`;
        return html`<ul class="plain-list stack tight">
          ${others.map(
            (hit) => html`<li key=${hit.iri}>
              <button class="choice" onClick=${() => onChoose(hit)}>
                <bdi>${nameOf(hit)}</bdi>
                <span class="muted small">${hit.details?.map(({ value }) => value).join(" · ") || brief(hit.iri)}</span>
                <${SourceTags} sources=${hit.sources ?? []} />
              </button>
            </li>`,
          )}
        </ul>`;
      }}
    <//>`;
}
