import { html, useEffect } from "../vendor/preact.js";
import { send } from "../lib/api.js";
import { useKeys } from "../lib/hooks.js";
import { go, href } from "../lib/routes.js";
import { useSession } from "../lib/session.js";
import { Icon } from "./icon.js";
import { signInHref } from "./states.js";
import { toast } from "./toast.js";

const SECTIONS = [
  ["", "Overview"],
  ["review", "Review"],
  ["proposals", "Proposals"],
  ["decisions", "Decisions"],
  ["quality", "Quality"],
  ["sparql", "SPARQL"],
  ["dedupe", "Dedupe"],
];
const THEME = "federate-theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  localStorage.setItem(THEME, root.dataset.theme);
}

export function TopBar({ page }) {
  const session = useSession();
  const search = () => (page === "search" ? document.querySelector("main input")?.focus() : go(href("search")));
  useKeys({ "/": search });
  useEffect(() => {
    document.querySelector(".top-bar [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [page]);
  // A reload leaves nothing that the session saw in memory.
  const signOut = () =>
    send("DELETE", "api/session").then(
      () => (sessionStorage.clear(), location.reload()),
      (error) => toast(error.message),
    );
  return html`<header class="top-bar">
    <a class="brand" href=${href("")}>
      <img src="static/icon.svg" alt="" width="26" height="26" />
      <span>${session.federation || "federate"}</span>
    </a>
    ${session.may_read &&
    html`<nav aria-label="Sections">
        ${SECTIONS.map(
          ([name, label]) => html`<a href=${href(name)} aria-current=${name === page ? "page" : null}>${label}</a>`,
        )}
      </nav>
      <a class="search-link" href=${href("search")} aria-label="Search" aria-keyshortcuts="/">
        <${Icon} name="search" /><span>Search</span><kbd>/</kbd>
      </a>`}
    <div class="account">
      <button class="quiet" aria-label="Switch between light and dark" onClick=${switchTheme}>
        <${Icon} name="theme" />
      </button>
      ${session.signed_in
        ? html`<span class="who" title=${session.role}>${session.name}</span>
            <button class="quiet" onClick=${signOut}>Sign out</button>`
        : page !== "sign-in" && html`<a class="button" href=${signInHref()}>Sign in</a>`}
    </div>
  </header>`;
}
