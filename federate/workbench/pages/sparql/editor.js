import * as cm from "../../vendor/codemirror.js";
import { complete } from "./completion.js";
import { theme } from "./theme.js";

const setFault = cm.StateEffect.define();

// An edit clears the mark, since the position was of the text that ran.
const fault = cm.StateField.define({
  create: () => cm.Decoration.none,
  update: (marks, { effects, docChanged }) =>
    effects.find((effect) => effect.is(setFault))?.value ?? (docChanged ? cm.Decoration.none : marks),
  provide: (field) => cm.EditorView.decorations.from(field),
});

/** The word at a position, which counts characters from 1. Past the end, it is the last word. */
function wordAt(doc, { line, column }) {
  const { from, text } = doc.line(Math.min(line, doc.lines));
  const start = from + [...text].slice(0, column - 1).join("").length;
  const [word] = doc.sliceString(start, from + text.length).match(/^[^\s(){},;]+|^\S/u) ?? [];
  if (word) return [start, start + word.length];
  const before = doc.sliceString(0, start).trimEnd();
  return [before.length - before.slice(-40).match(/\S*$/)[0].length, before.length];
}

/** Left to itself, Chromium keeps the replaced text's colour as an inline style, which the policy refuses. */
function typeOverSelection(event, view) {
  const chosen = view.root.getSelection?.(); // only Chromium's shadow roots have it
  if (event.inputType !== "insertText" || !event.data || chosen?.type !== "Range") return false;
  const anchor = view.posAtDOM(chosen.anchorNode, chosen.anchorOffset);
  view.dispatch({ selection: { anchor, head: view.posAtDOM(chosen.focusNode, chosen.focusOffset) } });
  const typed = { ...view.state.replaceSelection(event.data), userEvent: "input.type", scrollIntoView: true };
  view.dispatch(cm.insertBracket(view.state, event.data) ?? typed);
  return true;
}

export class Editor {
  #view;

  /** In a shadow root, CodeMirror adopts its styles, where the page's policy would refuse a <style>. */
  constructor(host, text, onChange) {
    const keys = [
      { key: "Mod-Enter", run: (view) => (cm.closeCompletion(view), true) }, // the page runs the query
      { key: "Tab", run: cm.acceptCompletion }, // with none open, Tab moves on
    ];
    this.#view = new cm.EditorView({
      parent: host.attachShadow({ mode: "open" }),
      doc: text,
      extensions: [
        cm.StreamLanguage.define(cm.sparql),
        cm.keymap.of([...keys, ...cm.closeBracketsKeymap, ...cm.defaultKeymap, ...cm.historyKeymap]),
        cm.autocompletion({ override: [complete], icons: false }),
        cm.history(),
        cm.lineNumbers(),
        cm.bracketMatching(),
        cm.closeBrackets(),
        cm.indentOnInput(),
        cm.EditorView.lineWrapping,
        cm.EditorView.contentAttributes.of({ "aria-label": "SPARQL query", tabindex: "0" }),
        cm.EditorView.updateListener.of((update) => update.docChanged && onChange(update.state.doc.toString())),
        cm.EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
        fault,
        theme,
      ],
    });
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  /** Undo brings the former text back. */
  set text(insert) {
    if (insert !== this.text) this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert } });
  }

  mark(position) {
    const { doc } = this.#view.state;
    const [from, to] = wordAt(doc, position);
    if (from === to) return;
    const marks = cm.Decoration.set([
      cm.Decoration.line({ class: "fault-line" }).range(doc.lineAt(from).from),
      cm.Decoration.mark({ class: "fault" }).range(from, to),
    ]);
    this.#view.dispatch({ effects: [setFault.of(marks), cm.EditorView.scrollIntoView(from)] });
  }

  focus(position) {
    const [anchor, head] = position ? wordAt(this.#view.state.doc, position) : [];
    if (position) this.#view.dispatch({ selection: { anchor, head }, scrollIntoView: true });
    this.#view.focus();
  }

  destroy() {
    this.#view.destroy();
  }
}
