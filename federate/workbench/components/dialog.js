import { html, useId, useLayoutEffect, useRef } from "../vendor/preact.js";
import { Icon } from "./icon.js";

/** Open for as long as it is rendered. */
export function Dialog({ title, onClose, children }) {
  const dialog = useRef();
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    return () => element.close();
  }, []);
  return html`<dialog ref=${dialog} aria-labelledby=${heading} onCancel=${onClose}>
    <header>
      <h2 id=${heading}>${title}</h2>
      <button class="quiet" aria-label="Close" onClick=${onClose}><${Icon} name="close" /></button>
    </header>
    <div class="stack">${children}</div>
  </dialog>`;
}
