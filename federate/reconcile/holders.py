"""The entities that have a property's value as it was given, or in its standard spelling."""

import numpy as np

from federate.base.records import Ids
from federate.reconcile.likeness import days_of, phone_digits
from federate.reconcile.question import Clue
from federate.reconcile.terms import Terms
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import among


def holders(snapshot: Snapshot, terms: Terms, clue: Clue) -> Ids:
    """Live sources are not asked."""
    table = snapshot.view.table
    spellings = {*clue.texts, *(day for text in clue.texts for day in days_of(text))}
    parameters = {"texts": sorted(spellings)}
    is_spelt = "text IN (SELECT unnest($texts))"
    fits = [is_spelt, among("o", clue.entities)]
    if phones := [digits for text in clue.texts if not days_of(text) and (digits := phone_digits(text))]:
        parameters["phones"] = phones
        fits.append("ltrim(regexp_replace(text, '[^0-9]+', '', 'g'), '0') IN (SELECT unnest($phones))")
    if not clue.entities and terms.has_references(clue.path[-1]):
        fits.append(f"o IN (SELECT s FROM {table} WHERE {is_spelt})")
    condition = " OR ".join(fits)
    for step in reversed(clue.path):
        properties = among("p", list(map(snapshot.dictionary.find, terms.with_subproperties(step))))
        query = f"SELECT DISTINCT s FROM {table} WHERE {properties} AND repeats = 0 AND ({condition})"
        condition = f"o IN ({query})"
    return np.asarray(snapshot.cursor().execute(query, parameters).fetchnumpy()["s"], np.int64)
