import { html } from "../vendor/preact.js";
import { href } from "../lib/routes.js";
import { useSession } from "../lib/session.js";
import { Icon } from "./icon.js";

export const Loading = ({ label = "Loading…" }) =>
  html`<p class="loading" role="status"><span class="spinner"></span>${label}</p>`;

export const Empty = ({ title, children }) =>
  html`<div class="empty">
    <p class="empty-title">${title}</p>
    <div class="muted">${children}</div>
  </div>`;

/** `tone` is "info", "good", "warn" or "bad". */
export const Notice = ({ tone = "info", children }) =>
  html`<div class="notice ${tone}" role=${tone === "bad" ? "alert" : "status"}>
    ${tone !== "info" && html`<${Icon} name=${tone === "good" ? "check" : "alert"} />`}
    <div>${children}</div>
  </div>`;

export const Failure = ({ error, onRetry }) =>
  error &&
  html`<${Notice} tone="bad">
    ${error.message} ${onRetry && html`<button type="button" class="link" onClick=${onRetry}>Try again</button>`}
  <//>`;

/** Calls its child with the data of a `useApi` or `useLoad`, once there is some. */
export function Loaded({ state, label, children }) {
  if (state.error) return html`<${Failure} error=${state.error} onRetry=${state.reload} />`;
  return state.data === undefined ? html`<${Loading} label=${label} />` : children(state.data);
}

export const signInHref = () => href("sign-in", { next: location.hash });

/** Says why something cannot be done, as in `<${NeedsRole} role="steward" to="decide" />`. */
export function NeedsRole({ role, to }) {
  const session = useSession();
  if (session.may(role)) return null;
  return html`<${Notice}>
    ${session.signed_in
      ? `You are signed in as a ${session.role}. It takes a ${role} to ${to}.`
      : html`<a href=${signInHref()}>Sign in</a> to ${to}.`}
  <//>`;
}
