// The shell: who is signed in, and which page shows.
import { html, render, useErrorBoundary, useLayoutEffect, useRef } from "./vendor/preact.js";
import { PageHeader } from "./components/layout.js";
import { Refusals } from "./components/refusals.js";
import { Failure, Loaded } from "./components/states.js";
import { Toaster } from "./components/toast.js";
import { TopBar } from "./components/top-bar.js";
import { events, get } from "./lib/api.js";
import { useEvent, useLoad } from "./lib/hooks.js";
import { loadModel, refreshModel } from "./lib/model.js";
import { useRoute } from "./lib/routes.js";
import { Session } from "./lib/session.js";

// Each is pages/NAME.js with styles/NAME.css, and is fetched at its first visit.
const PAGES = ["overview", "search", "entity", "review", "proposals", "decisions", "quality", "sparql", "dedupe", "sign-in"];

function loadStyles(name) {
  const href = `static/styles/${name}.css`;
  if (document.querySelector(`link[href="${href}"]`)) return;
  return new Promise((done) => {
    const link = { rel: "stylesheet", href, onload: done, onerror: done };
    document.head.append(Object.assign(document.createElement("link"), link));
  });
}

async function loadPage(name) {
  if (!PAGES.includes(name)) return { default: NoPage };
  const [page] = await Promise.all([import(`./pages/${name}.js`), loadStyles(name)]);
  return page;
}

const NoPage = () => html`<${PageHeader} title="There is no such page" lead="Choose a section above, or search." />`;

function Page({ name, params }) {
  const page = useLoad(name, () => loadPage(name));
  const [error, retry] = useErrorBoundary((error) => console.error(error));
  if (error) return html`<${Failure} error=${error} onRetry=${retry} />`;
  return html`<${Loaded} state=${page}>${(module) => html`<${module.default} params=${params} />`}<//>`;
}

async function start() {
  const session = await get("api/session");
  if (session.may_read) await loadModel();
  return session;
}

function App() {
  const { page, params } = useRoute();
  const session = useLoad("session", start);
  useLoad(session.data?.may_read ? page : null, refreshModel);
  const main = useRef();
  useEvent(events, "unauthorized", session.reload);
  useLayoutEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [page, params.iri]);
  return html`<${Loaded} state=${session}>
    ${(known) => {
      const name = known.may_read ? page || "overview" : "sign-in";
      return html`<${Session.Provider} value=${{ ...known, reload: session.reload }}>
        <button class="skip-link" onClick=${() => main.current.focus()}>Skip to the page</button>
        <${TopBar} page=${known.may_read ? page : name} />
        <main ref=${main} tabindex="-1">
          <${Refusals} />
          <${Page} key=${name} name=${name} params=${params} />
        </main>
        <${Toaster} />
      <//>`;
    }}
  <//>`;
}

render(html`<${App} />`, document.getElementById("app"));
