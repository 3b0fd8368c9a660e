import { html, useState } from "../../vendor/preact.js";
import { Card, Pager, Scrolling } from "../../components/layout.js";
import { Empty } from "../../components/states.js";
import { RecordName, TermName } from "../../components/terms.js";
import { Few, ValueText } from "../../components/values.js";
import { byProperty, propertiesOf, valuesOfRecord } from "../../lib/entity.js";
import { SplitButton } from "./splitting.js";

const PER_PAGE = 10;

export function Records({ entity, onSplit }) {
  const [wanted, setOffset] = useState(0);
  const offset = wanted < entity.records.length ? wanted : 0;
  const records = entity.records.slice(offset, offset + PER_PAGE);
  if (!records.length) return html`<${Card}><${Empty} title="No source has a record of this" /><//>`;
  const columns = records.map((record) => valuesOfRecord(entity, record.record));
  const cells = columns.map(byProperty);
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
    <${Pager} total=${entity.records.length} limit=${PER_PAGE} offset=${offset} onChange=${setOffset} />
  <//>`;
}
