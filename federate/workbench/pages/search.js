import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { Icon } from "../components/icon.js";
import { Card, PageHeader, Pager } from "../components/layout.js";
import { Empty, Loaded, Notice } from "../components/states.js";
import { count } from "../lib/format.js";
import { useApi, useDebounced } from "../lib/hooks.js";
import { offsetOf } from "../lib/paging.js";
import { entityHref, go, href } from "../lib/routes.js";
import { Filters, filtersIn, isFiltered } from "./search/filters.js";
import { Hit } from "./search/hit.js";

const LIMIT = 20;
const LONGEST = 1000; // characters, as the route allows

/** What is typed, which the address follows after a pause, and which follows the address on Back. */
function useTyped(q, filters) {
  const [text, setText] = useState(q);
  const sent = useRef(q);
  const settled = useDebounced(text, 80);
  useEffect(() => {
    if (settled === sent.current) return;
    sent.current = settled;
    go(href("search", { q: settled, ...filters }), { replace: true });
  }, [settled]);
  useLayoutEffect(() => {
    if (q !== sent.current) setText((sent.current = q));
  }, [q]);
  return [text, setText];
}

/** The arrows move the focus through the box and the results. Any letter goes back to the box. */
function moveFocus(event, input) {
  const stops = [input, ...event.currentTarget.querySelectorAll("a.hit")];
  const at = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (at < 0 || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (step) {
    event.preventDefault();
    stops[at + step]?.focus();
  } else if (/^([^/]|Backspace|Escape)$/u.test(event.key)) {
    input.focus();
  }
}

function Nothing({ q, filters, total }) {
  if (total)
    return html`<${Empty} title="The results end before this page">
      <a href=${href("search", { q, ...filters })}>Go to the first</a>
    <//>`;
  return html`<${Empty} title=${q ? html`Nothing matches “<bdi>${q}</bdi>”` : "No entities"}>
    ${q && "An entity must have every word, so try fewer. "}
    ${isFiltered(filters) && html`<a href=${href("search", { q })}>Search without the filters</a>`}
  <//>`;
}

export default function Search({ params }) {
  const [q, filters, offset] = [[params.q ?? ""].flat().join(" "), filtersIn(params), offsetOf(params)];
  const [text, setText] = useTyped(q, filters);
  const found = useApi("api/entities", { q, ...filters, limit: LIMIT, offset, partial: true }, { keep: true });
  const isSettled = text === q && !found.loading;
  const input = useRef();
  useLayoutEffect(() => input.current.focus(), []);

  // Enter may come before the reply, and must not open a result of fewer letters.
  const [entered, setEntered] = useState(null);
  useEffect(() => {
    if (entered === null || !isSettled) return;
    setEntered(null);
    if (entered === q && found.data?.items.length) go(entityHref(found.data.items[0].iri));
  }, [entered, isSettled]);
  const submit = (event) => {
    event.preventDefault();
    if (text.trim()) setEntered(text);
  };
  const turn = (offset) => {
    go(href("search", { q, ...filters, offset: offset || null }));
    scrollTo(0, 0);
  };

  return html`<div class="stack search" onKeyDown=${(event) => moveFocus(event, input.current)}>
    <${PageHeader} title="Search" />
    <form class="search-box" role="search" onSubmit=${submit}>
      <${Icon} name="search" />
      <input
        ref=${input}
        type="search"
        aria-label="Search entities"
        placeholder="A name, an email address, any word…"
        autocomplete="off"
        spellcheck=${false}
        maxlength=${LONGEST}
        value=${text}
        onInput=${(event) => setText(event.target.value)}
      />
    </form>
    <${Filters} filters=${filters} onChange=${(next) => go(href("search", { q: text, ...next }))} />
    <div class="row spread muted small">
      <span role="status">${found.data && count(found.data.total, "entity", "entities")}</span>
      <span class="search-keys"><kbd>↑</kbd> <kbd>↓</kbd> to choose, <kbd>Enter</kbd> to open</span>
    </div>
    <${Loaded} state=${found} label="Searching. After a build, the index takes a few seconds…">
      ${({ items, total, missing }) =>
        html`${missing.length > 0 &&
          html`<${Notice} tone="warn">Values from ${missing.join(", ")} are missing: there was no answer.<//>`}
          <${Card} flush>
            ${items.length
              ? html`<ol class="plain-list rows hits" aria-label="Results" aria-busy=${found.loading}>
                    ${items.map((hit) => html`<${Hit} key=${hit.iri} hit=${hit} q=${q} />`)}
                  </ol>
                  <${Pager} total=${total} limit=${LIMIT} offset=${offset} onChange=${turn} />`
              : html`<${Nothing} q=${q} filters=${filters} total=${total} />`}
          <//>`}
    <//>
  </div>`;
}
