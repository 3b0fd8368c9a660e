"""Load N-Triples into a new Oxigraph store: `python oxigraph_load.py FILE STORE`."""

import sys

from pyoxigraph import RdfFormat, Store

if __name__ == "__main__":
    store = Store(sys.argv[2])
    store.bulk_load(path=sys.argv[1], format=RdfFormat.N_TRIPLES)
    store.optimize()
