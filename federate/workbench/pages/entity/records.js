import { html } from "../../vendor/preact.js";
import { Card, Scrolling, usePage } from "../../components/layout.js";
import { Empty } from "../../components/states.js";
import { RecordName, TermName } from "../../components/terms.js";
import { Few, ValueText } from "../../components/values.js";
import { byProperty, propertiesOf, valuesOfRecord } from "../../lib/entity.js";
import { SplitButton } from "./splitting.js";

const PER_PAGE = 10;

/** Values come record by record, so where their list is cut, the last record in it and all later ones lack some. */
function cutShort({ records, values, values_total }) {
  if (values.length === values_total) return new Set();
  const names = records.map(({ record }) => record);
  const reached = new Set(values.map((value) => value.records[0]));
  return new Set(names.slice(Math.max(0, names.findLastIndex((name) => reached.has(name)))));
}

export function Records({ entity, onSplit }) {
  const [records, pager] = usePage(entity.records, PER_PAGE);
  if (!records.length) return html`<${Card}><${Empty} title="No source has a record of this" /><//>`;
  const columns = records.map((record) => valuesOfRecord(entity, record.record));
  const cells = columns.map(byProperty);
  const incomplete = cutShort(entity);
  const golden = byProperty(entity.golden);
  return html`<${Card} title="What each record says" lead="Marks show where it differs from the golden record." flush>
    <${Scrolling} label="The records side by side">
      <table class="records">
        <thead>
          <tr>
            <td></td>
            ${records.map(
              (record) => html`<th scope="col">
                <div><${RecordName} record=${record} linked=${false} /></div>
                <${SplitButton} ...${{ entity, record, onSplit }} />
                ${incomplete.has(record.record) && html`<div class="muted small">Not all loaded</div>`}
              </th>`,
            )}
          </tr>
        </thead>
        <tbody>
          ${propertiesOf(columns.flat()).map(
            (property) => html`<tr key=${property}>
              <th scope="row" class="muted"><${TermName} iri=${property} /></th>
              ${cells.map(
                (own) => html`<td>
                  <${Few} items=${own.get(property) ?? []}>
                    ${(value) => html`<${ValueText} value=${value} against=${golden.get(property)} />`}
                  <//>
                </td>`,
              )}
            </tr>`,
          )}
        </tbody>
      </table>
    <//>
    ${pager}
  <//>`;
}
