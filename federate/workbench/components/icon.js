import { html } from "../vendor/preact.js";

const PATHS = {
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM10.3 10.3 14 14",
  check: "m3 8.5 3.3 3.3L13 4.5",
  close: "m4 4 8 8M12 4l-8 8",
  alert: "M8 2 1.5 13.5h13ZM8 6.5v3.2M8 11.6v.1",
  undo: "M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  split: "M1.5 8H6l3.5-4H14M6 8l3.5 4H14",
  merge: "M14.5 8H10L6.5 4H2M10 8l-3.5 4H2",
  pin: "M5 2h6M6 2v4.5L4 10h8l-2-3.5V2M8 10v4",
  download: "M8 2v8.5M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  upload: "M8 10.5V2M4.5 5.5 8 2l3.5 3.5M2.5 13.5h11",
  copy: "M5.5 5.5h8v8h-8ZM10.5 3.5v-1h-8v8h1",
  theme: "M8 2a6 6 0 1 0 6 7A4.7 4.7 0 0 1 8 2Z",
  right: "M3 8h10M9 4l4 4-4 4",
  left: "M13 8H3M7 4 3 8l4 4",
};

/** Decoration: the text beside it, or an aria-label, gives the meaning. */
export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
