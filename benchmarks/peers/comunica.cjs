// node comunica.cjs QUERY_FILE ENDPOINT...: prints the seconds that the query took, then its answer as JSON.
const { readFileSync } = require("node:fs");
const { text } = require("node:stream/consumers");
const { QueryEngine } = require("../../tests/comunica/node_modules/@comunica/query-sparql");

async function main(file, ...endpoints) {
  const engine = new QueryEngine();
  const context = () => ({ sources: endpoints.map((value) => ({ type: "sparql", value })) });
  await engine.queryBoolean("ASK { ?s ?p ?o }", context());
  const start = performance.now();
  const result = await engine.query(readFileSync(file, "utf8"), context());
  const answer = await text((await engine.resultToString(result, "application/sparql-results+json")).data);
  process.stdout.write(`${(performance.now() - start) / 1000}\n${answer}`, () => process.exit(0));
}

main(...process.argv.slice(2));
