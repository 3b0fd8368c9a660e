// Names for a list of records, in a few requests.
import { get } from "./api.js";
import { useLoad } from "./hooks.js";

const PER_REQUEST = 20; // more could outgrow an address
let batch;

function fetchLabel(iri) {
  if (!batch || batch.iris.length === PER_REQUEST) {
    const iris = [];
    const labels = new Promise((resume) => setTimeout(resume)).then(() => {
      if (batch?.iris === iris) batch = undefined;
      return get("api/labels", { iri: iris });
    });
    batch = { iris, labels };
  }
  batch.iris.push(iri);
  return batch.labels.then((labels) => labels[iri]);
}

export const useLabel = (iri) => useLoad(iri, () => fetchLabel(iri)).data;
