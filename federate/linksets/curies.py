"""Shortens IRIs to the prefixed names that SSSOM demands, and invents the prefixes that are missing."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.linksets.vocabulary import SSSOM_PREFIXES

MAX_HOSTS = 100  # each prefix costs a pass over the IRIs
_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_UP_TO_HOST = r"^(?P<start>[^:]*:(?://[^/?#]*)?/*)"
_UP_TO_SCHEME = r"^(?P<start>[^:]*:/*)"


def shortened(iris: pa.Array, prefixes: Mapping[str, str]) -> tuple[pa.Array, dict[str, str]]:
    """Each IRI as a CURIE, and the prefixes that were used."""
    usable = {
        name: namespace
        for name, namespace in prefixes.items()
        if _NAME.fullmatch(name) and SSSOM_PREFIXES.get(name, namespace) == namespace
    }
    used: dict[str, str] = {}
    rest = pa.table({"iri": iris, "position": np.arange(len(iris))})
    done = [rest[:0]]

    def apply(candidates: Mapping[str, str]) -> None:
        nonlocal rest
        for name, namespace in sorted(candidates.items(), key=lambda item: (-len(item[1]), item[0])):
            # With // after its colon, a CURIE would pass for an IRI.
            fits = pc.and_not(*(pc.starts_with(rest["iri"], namespace + more) for more in ("", "//")))
            if pc.any(fits).as_py():
                found, rest = rest.filter(fits), rest.filter(pc.invert(fits))
                curies = pc.utf8_replace_slice(found["iri"], 0, len(namespace), f"{name}:")
                done.append(found.set_column(0, "iri", curies))
                used[name] = namespace

    apply(usable)
    apply(_invented(rest["iri"], {*prefixes, *SSSOM_PREFIXES}))
    return pa.concat_tables(done).sort_by("position")["iri"].combine_chunks(), used


def _invented(iris: pa.ChunkedArray, taken: set[str]) -> dict[str, str]:
    """A prefix for each host, and named after it, so that a new link renames no others."""
    for pattern in (_UP_TO_HOST, _UP_TO_SCHEME):
        namespaces = pc.struct_field(pc.extract_regex(iris, pattern), "start").unique()
        if len(namespaces) <= MAX_HOSTS:
            break
    invented: dict[str, str] = {}
    for namespace in sorted(namespaces.to_pylist()):
        invented[next(n for n in _names(namespace) if n not in taken and n not in invented)] = namespace
    return invented


def _names(namespace: str) -> Iterator[str]:
    words = re.findall("[A-Za-z0-9]+", namespace)
    name = "_".join(words[1:] if len(words) > 1 and words[1][0].isalpha() else words)
    return chain([name], (f"{name}_{number}" for number in count(2)))
