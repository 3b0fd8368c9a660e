"""Keeps the erased out when a key map renumbers their source. They are known only by IRI and key."""

from collections.abc import Sequence

from federate.building.key_maps import KeyMap, Line
from federate.errors import DataError
from federate.ledger.excerpt import Past
from federate.ledger.ledger import Transaction
from federate.ledger.marks import add_marks, marks_in
from federate.lift.marks import Kind, Mark, key_text


def follow_key_map(
    transaction: Transaction, past: Past, keys: KeyMap, iris: Sequence[Line], are_row_keys: bool
) -> set[int]:
    """Bars their new IRIs too, and gives the numbers of their lines. `iris` is all that the map mints."""
    if not (marks := marks_in(transaction)):
        return set()
    source, olds, news = keys.source, [line.old for line in iris], [line.new for line in iris]
    was_person, was_part = marks.find(olds, "person", "part", source=source)
    [is_barred], is_known = marks.find(news, "person", source=source), past.nodes(news)
    found, theirs = list[Mark](), set[int]()
    for at, line in enumerate(iris):
        place = f"{keys.label}, line {line.number}"
        if is_barred[at] and not was_person[at]:
            raise DataError(
                f"{place}: the new key was that of someone who was erased, and is barred, so this "
                "record would be left out. Nothing was moved. Give it another key."
            )
        if was_person[at] and not is_barred[at] and is_known[at] >= 0:
            raise DataError(
                f"{place}: the old key is that of someone who was erased, and the new one has been "
                "published. Nothing was moved. If a build has brought them back under it, erase them again. "
                "Otherwise take them out of the source, and this line out of the map."
            )
        if was_person[at] or (was_part[at] and is_known[at] < 0):
            found += [Mark("person" if was_person[at] else "part", line.new)] * (not is_barred[at])
            theirs.add(line.number)
    places: list[tuple[Kind, str]] = [("key", ""), ("key", source), ("row", source)]
    for kind, where in places * are_row_keys:
        # Any source's key may have the mark that names no source.
        lines = [line for line in keys.lines if where or line.number in theirs]
        [is_marked] = marks.find([key_text(where, line.old) for line in lines], kind)
        moved = [line for line, is_so in zip(lines, is_marked, strict=True) if is_so]
        found += [Mark(kind, key_text(where, line.new)) for line in moved]
        theirs |= {line.number for line in moved}
    add_marks(transaction, found, pending=False)
    return theirs
