import { html, useState } from "../vendor/preact.js";
import { number } from "../lib/format.js";
import { useTitle } from "../lib/hooks.js";

/** The page's one h1. Its children are actions. */
export function PageHeader({ title, lead, children }) {
  useTitle(title);
  return html`<header class="page-header">
    <div>
      <h1>${title}</h1>
      ${lead && html`<div class="lead">${lead}</div>`}
    </div>
    ${children && html`<div class="row">${children}</div>`}
  </header>`;
}

/** With `flush`, a table reaches its edges. */
export const Card = ({ title, lead, actions, flush, children }) =>
  html`<section class="card ${flush ? "flush" : ""}">
    ${title &&
    html`<header>
      <div>
        <h2>${title}</h2>
        ${lead && html`<p class="muted small">${lead}</p>`}
      </div>
      ${actions && html`<div class="row">${actions}</div>`}
    </header>`}
    ${children}
  </section>`;

/** Wraps a wide table, so that a phone and a keyboard can scroll it. */
export const Scrolling = ({ label, children }) =>
  html`<div class="scrolling" role="group" aria-label=${label} tabindex="0">${children}</div>`;

/** Links to the views of one page: `[{label, href, current, count}]`. */
export const Tabs = ({ label, tabs }) =>
  html`<nav class="tabs" aria-label=${label}>
    ${tabs.map(
      (tab) =>
        html`<a href=${tab.href} aria-current=${tab.current ? "page" : null}>
          ${tab.label}${tab.count > 0 && html` <span class="count">${number(tab.count)}</span>`}
        </a>`,
    )}
  </nav>`;

/** It shows only if there are several pages. `onChange` gets the new offset. */
export function Pager({ total, limit, offset, onChange }) {
  if (total <= limit && !offset) return null;
  const end = Math.min(offset + limit, total);
  return html`<div class="pager">
    <span class="muted small">${number(Math.min(offset + 1, total))} to ${number(end)} of ${number(total)}</span>
    <button disabled=${!offset} onClick=${() => onChange(Math.max(0, offset - limit))}>Previous</button>
    <button disabled=${end >= total} onClick=${() => onChange(offset + limit)}>Next</button>
  </div>`;
}

/** A page of a list that is held whole, and the pager to show below it. */
export function usePage(items, limit) {
  const [wanted, setOffset] = useState(0);
  const offset = wanted < items.length ? wanted : 0;
  const pager = html`<${Pager} total=${items.length} limit=${limit} offset=${offset} onChange=${setOffset} />`;
  return [items.slice(offset, offset + limit), pager];
}
