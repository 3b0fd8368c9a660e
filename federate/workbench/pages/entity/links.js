import { html, useEffect, useRef, useState } from "../../vendor/preact.js";
import { Evidence, ruleOf, scoreText } from "../../components/evidence.js";
import { Card } from "../../components/layout.js";
import { Empty } from "../../components/states.js";
import { Badge, RecordName } from "../../components/terms.js";
import { DecisionLine } from "../../components/verdicts.js";
import { sentence } from "../../lib/format.js";
import { LinkGraph, pairKey } from "./link-graph.js";

export function Links({ entity }) {
  const [chosen, select] = useState();
  const list = useRef();
  useEffect(() => {
    if (chosen) list.current?.querySelector("details[open]")?.scrollIntoView({ block: "nearest" });
  }, [chosen]);
  if (!entity.links.length) {
    return html`<${Card}><${Empty} title="No links">Nothing ties it to another record. A held group's links wait in Review.<//><//>`;
  }
  const pairs = Map.groupBy(entity.links, pairKey);
  const selected = chosen === undefined ? pairKey(entity.links[0]) : chosen;
  const toggle = (event, key) => {
    event.preventDefault();
    select(key === selected ? null : key);
  };
  return html`<div class="columns">
    <div class="sticky">
      <${Card} title="What holds it together" lead="Choose a line to see its evidence.">
        <${LinkGraph} entity=${entity} selected=${selected} onSelect=${select} />
      <//>
    </div>
    <${Card} title="Evidence" lead="The strongest first." flush>
      <div class="rows" ref=${list}>
        ${[...pairs].map(
          ([key, links]) => html`<details key=${key} class="link" open=${key === selected}>
            <summary onClick=${(event) => toggle(event, key)}>
              <span class="pair">
                <${RecordName} record=${links[0].a} linked=${false} />
                <${RecordName} record=${links[0].b} linked=${false} />
              </span>
              <span class="row tight">
                ${links.map(
                  (link) => html`<${Badge} tone=${link.refused ? "bad" : "accent"}>
                    ${ruleOf(link)}${link.refused && ", refused"}
                  <//>`,
                )}
              </span>
            </summary>
            ${key === selected && html`<${Details} entity=${entity} links=${links} />`}
          </details>`,
        )}
      </div>
    <//>
  </div>`;
}

function Details({ entity, links }) {
  const isOutside = (record) => record.source && !entity.records.some((own) => own.record === record.record);
  return html`<div class="stack link-details">
    ${links.map(
      (link) => html`<div class="stack tight">
        <h3>${ruleOf(link)} <span class="muted small">score ${scoreText(link.score)}</span></h3>
        ${link.refused && html`<p class="small">${sentence(`Refused: ${link.refused}`)}</p>`}
        ${link.a.iri === link.b.iri && !link.rule && !link.decision && html`<p class="small">Both sources give it this IRI.</p>`}
        <${Evidence} ...${link} />
        ${link.decision && html`<${DecisionLine} decision=${link.decision} />`}
      </div>`,
    )}
    ${[links[0].a, links[0].b]
      .filter(isOutside)
      .map((record) => html`<p class="small">In another entity: <${RecordName} record=${record} /></p>`)}
  </div>`;
}
