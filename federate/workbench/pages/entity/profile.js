// The golden values, what else the sources say, and what is related.
import { html } from "../../vendor/preact.js";
import { undo } from "../../components/deciding.js";
import { Icon } from "../../components/icon.js";
import { Card } from "../../components/layout.js";
import { Empty } from "../../components/states.js";
import { Badge, EntityLink, RecordName, SourceTags, TermName } from "../../components/terms.js";
import { toast } from "../../components/toast.js";
import { Few, ValueText } from "../../components/values.js";
import { send } from "../../lib/api.js";
import { byProperty, propertiesOf, termKey, textOf } from "../../lib/entity.js";
import { count, number } from "../../lib/format.js";
import { useSession } from "../../lib/session.js";
import { SplitButton } from "./splitting.js";

export const Profile = ({ entity, onSplit }) =>
  html`<div class="with-aside">
    <${GoldenRecord} entity=${entity} />
    <div class="stack">
      ${entity.records.length > 0 &&
      html`<${Card} title="Records">
        <${Few} items=${entity.records} most=${8}>
          ${(record) => html`<div class="record-line">
            <${RecordName} record=${record} linked=${false} />
            <${SplitButton} ...${{ entity, record, onSplit }} />
          </div>`}
        <//>
      <//>`}
      <${References} title="Refers to" references=${entity.outgoing} end="object" />
      <${References} title="Referred to by" references=${entity.incoming} end="subject" />
    </div>
  </div>`;

function GoldenRecord({ entity }) {
  const [golden, stated] = [byProperty(entity.golden), byProperty(entity.values)];
  const properties = propertiesOf([...entity.golden, ...entity.values]);
  const isDisputed = (property) => stated.get(property)?.[0].conflict;
  const disputed = properties.filter(isDisputed).length;
  if (!properties.length) {
    return html`<${Card}><${Empty} title="No source describes this">Others only refer to it.<//><//>`;
  }
  return html`<${Card}
    title="Golden record"
    lead="The surviving values, with any others below them."
    actions=${disputed > 0 && html`<${Badge} tone="warn">${count(disputed, "conflict")}<//>`}
    flush
  >
    <dl class="rows golden">
      ${properties.map(
        (property) => html`<div key=${property}>
          <dt>
            <${TermName} iri=${property} />${" "}
            ${isDisputed(property) && html`<${Badge} tone="warn"><${Icon} name="alert" />conflict<//>`}
          </dt>
          <dd><${Values} entity=${entity} golden=${golden.get(property) ?? []} stated=${stated.get(property) ?? []} /></dd>
        </div>`,
      )}
    </dl>
  <//>`;
}

function Values({ entity, golden, stated }) {
  const session = useSession();
  const sources = new Map(stated.map((value) => [termKey(value), value.sources]));
  const survivors = new Set(golden.map(termKey));
  const pin = async (value) => {
    const { id } = await send("POST", "api/decisions/pin", { iri: entity.iri, property: value.property, value: value.value });
    toast("It is now the golden value.", { label: "Undo", run: () => undo(id) });
  };
  return html`<${Few} items=${[...golden, ...stated.filter((value) => !survivors.has(termKey(value)))]}>
    ${(value) => {
      const survives = survivors.has(termKey(value));
      return html`<div class="value-line ${survives ? "survivor" : "muted"}">
        <span>
          ${!survives && html`<span class="unseen">Also given: </span>`}
          <${ValueText} value=${value} against=${survives ? [] : golden} />
        </span>
        <span class="row tight">
          ${value.decision && html`<${Badge} tone="accent"><${Icon} name="pin" />pinned<//>`}
          ${!survives &&
          value.kind !== "blank" &&
          session.may("steward") &&
          html`<button
            class="quiet compact"
            title="Make this the golden value"
            aria-label="Make ${textOf(value).slice(0, 80)} the golden value"
            onClick=${() => pin(value).catch((error) => toast(error.message))}
          >
            <${Icon} name="pin" />
          </button>`}
          <${SourceTags} sources=${sources.get(termKey(value)) ?? []} />
        </span>
      </div>`;
    }}
  <//>`;
}

const References = ({ title, references, end }) =>
  references.length > 0 &&
  html`<${Card} title=${title}>
    <div class="stack">
      ${[...byProperty(references)].map(
        ([property, group]) => html`<div key=${property} class="stack tight">
          <h3 class="muted small"><${TermName} iri=${property} />${group.length > 1 && ` · ${number(group.length)}`}</h3>
          <${Few} items=${group}>
            ${(one) => html`<div class="record-line">
              <${EntityLink} iri=${one[end]} label=${one.label} /><${SourceTags} sources=${one.sources} />
            </div>`}
          <//>
        </div>`,
      )}
    </div>
  <//>`;
