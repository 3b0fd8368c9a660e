import { html, useEffect, useState } from "../vendor/preact.js";
import { useEvent } from "../lib/hooks.js";
import { Icon } from "./icon.js";

const SHOWN_FOR = 15_000;
const toasts = new EventTarget();

/** A passing message, with at most one `{label, run}` to offer. */
export const toast = (text, action) => toasts.dispatchEvent(new CustomEvent("toast", { detail: { text, action } }));

export function Toaster() {
  const [shown, show] = useState();
  useEvent(toasts, "toast", (event) => show(event.detail));
  useEffect(() => {
    const timer = setTimeout(show, SHOWN_FOR);
    return () => clearTimeout(timer);
  }, [shown]);
  const act = () => {
    show();
    shown.action.run().catch((error) => toast(error.message));
  };
  return html`<div class="toaster" role="status">
    ${shown &&
    html`<div class="toast">
      <span>${shown.text}</span>
      ${shown.action && html`<button class="link" onClick=${act}>${shown.action.label}</button>`}
      <button class="quiet" aria-label="Dismiss" onClick=${() => show()}><${Icon} name="close" /></button>
    </div>`}
  </div>`;
}
