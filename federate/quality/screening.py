"""Which of a source's records fail their shapes, and what leaves the view with them."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct
from federate.base.records import Ids, Nodes
from federate.config.federation import Config
from federate.errors import ConfigError, LimitError, ViolationError
from federate.lift.lifted import Lifted, Screened
from federate.lift.lifting import Lifter
from federate.lift.origins import describing, origins_in
from federate.lift.provenance import Provenance
from federate.lift.sieve import spread
from federate.lift.statements import Fragment, about
from federate.partitions.stepping import stretches
from federate.partitions.workers import UNBOUNDED, Workers
from federate.quality.reach import ShapeReach
from federate.rdf.columns import joined, large
from federate.rdf.dictionary import Dictionary
from federate.rdf.names import shortened
from federate.rdf.terms import RESOURCE
from federate.shacl import check_source, failing, read_shapes
from federate.sources.files import list_folder
from federate.sparql.hierarchy import Hierarchy

_MOST_NAMED = 10


@dataclass(frozen=True)
class Verdict:
    is_withheld: np.ndarray  # by node: the failing records, and the blank nodes that only they lead to
    reasons: pa.Table  # node and reason, for the records


class Screen:
    """`folder` is a build's. It keeps a copy of ontologies/, so that pushed rows meet the same shapes."""

    def __init__(self, folder: Path, config: Config, hierarchy: Hierarchy) -> None:
        self.shapes = read_shapes(folder, config.base, config.all_prefixes)
        self._config, self._hierarchy = config, hierarchy

    @classmethod
    def for_build(cls, federation: Path, folder: Path, config: Config, hierarchy: Hierarchy) -> "Screen":
        for file in list_folder(federation, "ontologies"):
            (folder / file.label).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file.path, folder / file.label)
        return cls(folder, config, hierarchy)

    def reach(self, source: str) -> ShapeReach:
        return ShapeReach(self.shapes, source, self._hierarchy)

    def judge(
        self,
        source: str,
        fragments: list[Fragment],
        dictionary: Dictionary,
        focus: Nodes | None = None,
        workers: Workers = UNBOUNDED,
    ) -> Verdict:
        """Each record is judged once, against all that its source says, so one failure causes no other."""
        found = check_source(self.shapes, source, fragments, dictionary, self._hierarchy, focus, workers)
        found = failing(found).filter(pc.field("focus_type") == RESOURCE)
        nodes = dictionary.find_all(found["focus"].combine_chunks())
        is_subject = np.zeros(len(dictionary) + 1, bool)  # the last stands for an unknown node
        for fragment in fragments:
            is_subject[fragment.subjects] = True
        reasons = pa.table({"node": nodes, "reason": self._reasons(found)}).filter(is_subject[nodes])

        owners, blanks = _to_blanks(fragments, dictionary)
        reasons = _passed_up(reasons, owners, blanks)
        is_failing = np.zeros(len(dictionary), bool)
        is_failing[np.asarray(reasons["node"])] = True
        is_below = spread(is_failing, owners, blanks)
        is_withheld = is_failing | (is_below & ~spread(~is_below, owners, blanks))
        reasons = reasons.filter(
            ~dictionary.are_blank(np.asarray(reasons["node"])) | ~np.isin(reasons["node"], blanks)
        )
        return Verdict(is_withheld, reasons.sort_by([("node", "ascending"), ("reason", "ascending")]))

    def apply(
        self, lifter: Lifter, lifted: Lifted, dictionary: Dictionary, ids: Nodes, workers: Workers
    ) -> None:
        """To a source that has just been read: stops the build, or takes the failing records out.

        `ids` are those of its nodes in the `dictionary`, which has no others.
        """
        name = lifter.name
        if not self.shapes:
            raise ConfigError(
                f"Source '{name}' sets `on_violation`, but ontologies/ has no shape with a target, so every "
                "record would pass. Add the shapes, or take that setting out."
            )
        own = workers.zeros(len(dictionary), np.int32)  # by id in the dictionary, the source's own
        for stretch in stretches(len(ids)):
            own[ids[stretch]] = np.arange(stretch.start, stretch.stop)
        fragments = [workers.keep(fragment.renumbered(ids.take, workers)) for fragment in lifted.fragments]
        try:
            verdict = self.judge(name, fragments, dictionary, workers=workers)
        except duckdb.OutOfMemoryException:
            problem = f"Checking source '{name}' against its shapes needs more memory than it may take."
            raise LimitError(f"{problem} Raise --memory.", 413) from None
        failed = np.asarray(verdict.reasons["node"])
        records = distinct(failed)
        if len(failed) and lifter.source.on_violation == "stop":
            iris = dictionary.take(records[:_MOST_NAMED])
            raise self.refusal(name, verdict, dictionary, origins_in(lifter, lifted, iris))

        is_withheld, rows = (
            verdict.is_withheld[ids],
            describing(lifted, dictionary.take(records))[1],
        )
        keyed, withheld = lifted.keyed, []
        witnesses = self.reach(name).witnesses(fragments, dictionary) if keyed and keyed.provenance else {}
        if len(failed):
            [first] = self.named(
                verdict, dictionary, origins_in(lifter, lifted, dictionary.take(failed[:1])), 1
            )
            lifted.warnings.append(
                f"Source '{name}': {len(records):,} record(s) are quarantined, which "
                f"`federate export quarantine` lists. The first is {first}"
            )
            withheld = about(lifted.fragments, is_withheld, workers)
            lifted.fragments = about(lifted.fragments, ~is_withheld, workers)
            gone = set(dictionary.take(records).to_pylist()) if lifted.kept_apart else set()
            groups = ((why, [one for one in names if one not in gone]) for why, names in lifted.kept_apart)
            lifted.kept_apart = [(why, names) for why, names in groups if names]
            if keyed and keyed.provenance:
                provenance = Provenance.of(
                    keyed.provenance.keys, len(lifted.nodes), lifted.fragments, workers
                )
                lifted.keyed = replace(keyed, provenance=provenance)
        lifted.screened = Screened(
            own[failed],
            verdict.reasons["reason"].combine_chunks(),
            len(distinct(rows)),
            withheld if keyed and keyed.provenance else [],
            {fact: own[nodes] for fact, nodes in witnesses.items()},
        )

    def refusal(
        self, source: str, verdict: Verdict, dictionary: Dictionary, origins: pa.Table
    ) -> ViolationError:
        count, named = (
            len(verdict.reasons["node"].unique()),
            self.named(verdict, dictionary, origins, _MOST_NAMED),
        )
        lines = [
            f"Source '{source}': {count:,} record(s) fail their shapes, and its `on_violation` is \"stop\".",
            *(f"  {line}" for line in named),
            *[f"  ... and {count - len(named):,} more."] * (count > len(named)),
            'Mend the rows, or set it to "quarantine" to go on without them.',
        ]
        return ViolationError("\n".join(lines))

    def named(self, verdict: Verdict, dictionary: Dictionary, origins: pa.Table, most: int) -> list[str]:
        """The first few records, each with its first row and its reasons."""
        lines = []
        for node in verdict.reasons["node"].unique()[:most].to_pylist():
            iri = dictionary.text(node)
            rows = origins.filter(pc.field("iri") == iri)
            parts = [
                f"{word}{row[column]}"
                for row in rows[:1].to_pylist()
                for column, word in (("file", ""), ("line", "line "), ("key", "key "))
                if row[column] is not None
            ]
            more = f" and {len(rows) - 1:,} more row(s)" * (len(rows) > 1)
            reasons = verdict.reasons.filter(pc.field("node") == node)["reason"][:_MOST_NAMED].to_pylist()
            place = f" ({', '.join(parts)}{more})" * bool(parts)
            lines.append(f"<{iri}>{place}: {' '.join(reasons)}")
        return lines

    def _reasons(self, found: pa.Table) -> pa.Array:
        paths = found["path"].combine_chunks().dictionary_encode()
        short = [shortened(path, self._config.all_prefixes) for path in paths.dictionary.to_pylist()]
        # A blank node's label differs from one lift to the next.
        value = found["value"].combine_chunks()
        is_blank = pc.and_(
            pc.equal(found["value_type"].combine_chunks(), RESOURCE), pc.starts_with(value, "_:")
        )
        value = pc.if_else(pc.or_(is_blank, pc.equal(value, found["focus"].combine_chunks())), None, value)
        about = pc.binary_join_element_wise(
            pa.array(short, pa.large_string()).take(paths.indices).fill_null(""),
            joined("'", pc.utf8_slice_codeunits(value, 0, 200), "'").fill_null(""),
            large(" "),
        )
        message = joined(pc.utf8_trim_whitespace(about), ": ", found["message"].combine_chunks())
        return pc.utf8_ltrim(message, ": ")


def _to_blanks(fragments: Sequence[Fragment], dictionary: Dictionary) -> tuple[Ids, Ids]:
    """The subjects and objects of the statements whose object is a blank node."""
    ends: list[np.ndarray] = [np.zeros((2, 0), np.int64)]
    for fragment in fragments if dictionary.has_blanks else ():
        if fragment.type == RESOURCE:
            pairs = np.stack([fragment.subjects, fragment.object_nodes])
            ends.append(pairs[:, dictionary.are_blank(fragment.object_nodes)])
    owners, blanks = np.concatenate(ends, axis=1)
    return owners, blanks


def _passed_up(reasons: pa.Table, owners: Ids, blanks: Ids) -> pa.Table:
    """A blank node is part of whatever leads to it, which so fails with it."""
    edges = pa.table({"node": blanks, "owner": owners})
    new = reasons = reasons.group_by(reasons.column_names).aggregate([])
    while len(new) and len(edges):
        above = new.join(edges, "node", join_type="inner").select(["owner", "reason"])
        above = above.rename_columns(reasons.column_names).group_by(reasons.column_names).aggregate([])
        new = above.join(reasons, reasons.column_names, join_type="left anti")
        reasons = pa.concat_tables([reasons, new])
    return reasons
