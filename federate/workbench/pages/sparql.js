// The address holds the query that ran, so a link, a reload and Back all show its answer.
import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { PageHeader } from "../components/layout.js";
import { Empty, Notice } from "../components/states.js";
import { useEvent, useLoad } from "../lib/hooks.js";
import { go, href } from "../lib/routes.js";
import { ask } from "./sparql/answers.js";
import { Editor } from "./sparql/editor.js";
import { Examples } from "./sparql/examples.js";
import { Results, summaryOf } from "./sparql/results.js";

const DRAFT = `federate-query ${location.pathname}`;
const FIRST_QUERY = "SELECT * WHERE { ?thing ?property ?value } LIMIT 10";
const MODIFIER = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
const SOURCE_FAILURES = [502, 504];

function keepDraft(query, text) {
  try {
    sessionStorage.setItem(DRAFT, JSON.stringify({ query, text }));
  } catch {
    // It is too large to keep, and the editor still has it.
  }
}

/** Edits outlive a visit to another page, unless the address brings another query. */
function openingText(query) {
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  return draft && (!query || query === draft.query) ? draft.text : query || FIRST_QUERY;
}

function positionIn(error) {
  const [, line, column] = error?.message.match(/^line (\d+), column (\d+):/) ?? [];
  return line && { line: Number(line), column: Number(column) };
}

function useEditor(query) {
  const [host, editor, latest] = [useRef(), useRef(), useRef()];
  useLayoutEffect(() => {
    latest.current = query;
    const save = (text) => keepDraft(latest.current, text);
    if (!editor.current) editor.current = new Editor(host.current, openingText(query), save);
    else if (query) editor.current.text = query;
    save(editor.current.text);
  }, [query]);
  useLayoutEffect(() => () => editor.current.destroy(), []);
  return [host, editor];
}

function Stopwatch() {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const started = performance.now();
    const timer = setInterval(() => setSeconds((performance.now() - started) / 1000), 100);
    return () => clearInterval(timer);
  }, []);
  return html`<span class="spinner"></span>Running <span aria-hidden="true">${seconds.toFixed(1)} s</span>`;
}

function Fault({ error, onShow, onPartial }) {
  const position = positionIn(error);
  return html`<${Notice} tone="bad">
    ${error.message.replace(/^line/, "Line")}${" "}
    ${position && html`<button class="link" onClick=${() => onShow(position)}>Go there</button>`}
    ${SOURCE_FAILURES.includes(error.status) &&
    html`<button class="link" onClick=${onPartial}>Answer without the sources that fail</button>`}
  <//>`;
}

export default function Sparql({ params }) {
  const query = [params.query ?? ""].flat()[0].replace(/\r\n?/g, "\n");
  const partial = params.partial === "true";
  const [host, editor] = useEditor(query);
  const [round, setRound] = useState(0);
  const [cancelled, setCancelled] = useState();
  const key = query ? `${round} ${partial} ${query}` : null;
  const answer = useLoad(key === cancelled ? null : key, (signal) => ask(query, partial, signal));

  function run(text = editor.current.text) {
    if (!text.trim()) return editor.current.focus();
    editor.current.text = text;
    go(href("sparql", { query: editor.current.text }), { replace: editor.current.text === query });
    setRound(round + 1);
  }
  const amend = (more) => go(href("sparql", { ...params, ...more }), { replace: true });

  useEvent(document, "keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.target.closest?.("a")) return;
    event.preventDefault();
    if (!event.repeat) run();
  });
  useEffect(() => {
    const position = positionIn(answer.error);
    if (position && editor.current.text === query) editor.current.mark(position);
  }, [answer.error]);

  return html`<div class="stack">
    <${PageHeader} title="SPARQL" lead="Query the merged view. The federation's prefixes need no declaring." />
    <div class="sparql-page">
      <section class="card flush query-card" aria-label="Editor">
        <div class="query-editor" ref=${host}></div>
        <footer class="row">
          <button class="primary" aria-keyshortcuts="Control+Enter Meta+Enter" onClick=${() => run()}>Run</button>
          ${answer.loading && html`<button onClick=${() => setCancelled(key)}>Cancel</button>`}
          <span class="row muted small run-status" role="status">
            ${answer.loading ? html`<${Stopwatch} key=${key} />` : key === cancelled && "Cancelled"}
            ${answer.data && summaryOf(answer.data)}
          </span>
          <span class="muted small key-hints">
            <kbd>${MODIFIER}+Enter</kbd> runs, <kbd>Ctrl+Space</kbd> completes
          </span>
        </footer>
      </section>
      <div class="stack query-results">
        ${!query && html`<${Empty} title="No query has run yet">Write one, or choose an example.<//>`}
        ${answer.error &&
        html`<${Fault}
          error=${answer.error}
          onShow=${(position) => editor.current.focus(position)}
          onPartial=${() => amend({ partial: true })}
        />`}
        ${answer.data &&
        html`<${Results}
          query=${query}
          answer=${answer.data}
          offset=${Math.floor(params.offset)}
          onPage=${(offset) => amend({ offset: offset || null })}
        />`}
      </div>
      <div class="query-examples"><${Examples} onChoose=${run} /></div>
    </div>
  </div>`;
}
