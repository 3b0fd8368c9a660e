// Runs a query, and reads no more of its answer than a page can hold.
import { request } from "../../lib/api.js";

const MOST_ROWS = 10_000;
const MOST_CHARACTERS = 20_000_000;
const TRIPLES = "application/n-triples";
// The server's last words, when a query fails after its answer has begun.
const FAILURE = "\0 INCOMPLETE ANSWER: ";

export const posting = (query, accept) => ({
  method: "POST",
  body: query,
  headers: { "Content-Type": "application/sparql-query", Accept: accept },
});

/** `{boolean}` or `{variables, rows, isGraph, isCut}`, with `seconds` and the `missing` sources. */
export async function ask(query, partial, signal) {
  const started = performance.now();
  const options = posting(query, `application/sparql-results+json, ${TRIPLES}`);
  const response = await request("sparql", { ...options, params: partial ? { partial } : {}, signal });
  const isGraph = response.headers.get("Content-Type").startsWith(TRIPLES);
  // Both formats give a line to each row. JSON has one more before them, and one after.
  const { lines, isCut } = await firstLines(response, MOST_ROWS + (isGraph ? 0 : 2));
  return {
    ...(isGraph ? graphIn(lines) : solutionsIn(lines, isCut)),
    isCut,
    missing: decodeURIComponent(response.headers.get("Federate-Partial") ?? ""),
    seconds: (performance.now() - started) / 1000,
  };
}

async function firstLines(response, most) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [text, breaks, isCut, isBroken] = ["", 0, false, false];
  while (!isCut) {
    const { done, value } = await reader.read().catch(() => ({ done: (isBroken = true) }));
    if (done) break;
    text += value;
    breaks += value.split("\n").length - 1;
    isCut = breaks > most || text.length > MOST_CHARACTERS;
  }
  if (isCut) reader.cancel().catch(() => {}); // hanging up stops the query
  const [, reason] = text.split(FAILURE);
  if (isBroken || reason) throw new Error(`The answer broke off. ${reason ?? "The connection was lost."}`);
  return { lines: text.split("\n", Math.min(breaks, most)), isCut };
}

function solutionsIn(lines, isCut) {
  const whole = isCut ? `${lines.slice(0, MOST_ROWS + 1).join("").replace(/,$/, "")}]}}` : lines.join("");
  const { head, results, boolean } = JSON.parse(whole);
  if (!results) return { boolean };
  const cell = (row, name) => (Object.hasOwn(row, name) ? row[name] : null);
  return { variables: head.vars, rows: results.bindings.map((row) => head.vars.map((name) => cell(row, name))) };
}

function graphIn(lines) {
  const rows = lines.map((line) => line.match(/^(\S+) (\S+) (.+?) ?\.$/s).slice(1).map(termOf));
  return { variables: ["subject", "predicate", "object"], rows, isGraph: true };
}

/** An N-Triples term, in the shape that the JSON results give. The server's escapes are JSON's too. */
function termOf(text) {
  if (text.startsWith("<")) return { type: "uri", value: text.slice(1, -1) };
  if (text.startsWith("_:")) return { type: "bnode", value: text.slice(2) };
  const end = text.lastIndexOf('"') + 1;
  const [, language, datatype] = text.slice(end).match(/^(?:@(.+)|\^\^<(.+)>)?$/s);
  return { type: "literal", value: JSON.parse(text.slice(0, end)), "xml:lang": language, datatype };
}
