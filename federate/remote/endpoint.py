"""A SPARQL endpoint, whose answers are complete or an error."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from federate.base.deadline import Deadline
from federate.errors import LimitError, SourceError
from federate.rdf.terms import BLANK_PREFIX, XSD, Term
from federate.remote.http import Client, TooLargeError
from federate.remote.results import Row, TermError, rows_of

FLOATING = (XSD + "double", XSD + "float")
PAGE_ROWS = 200_000
_ACCEPT = "application/sparql-results+json, application/json;q=0.9"
# Virtuoso's labels name a node in its store. Any other label means something in one reply only.
_LASTING_LABEL = BLANK_PREFIX + "nodeID://"


class _Page(NamedTuple):
    rows: list[Row]
    is_capped: bool  # by the server's own word


class Endpoint:
    """Safe across threads. Queries have no prologue and no FROM, since they may become subqueries."""

    def __init__(self, name: str, url: str, headers: Mapping[str, str] = {}, timeout: float = 60) -> None:
        self.name, self._client = name, Client(name, url, headers, timeout)
        self._most_rows = 0  # in any reply so far; no cap is below that

    def select(
        self,
        query: str,
        variables: Sequence[str],
        deadline: Deadline | None = None,
        *,
        expected: int | None = None,
        most: int | None = None,
    ) -> Iterator[Row]:
        """The terms of `variables`, which have no `?`, in each solution. Paging loses the query's order.

        The error may come after some rows. No other call gives the same blank nodes. `expected` is the
        number of solutions, if that is known: then even a cap that nothing hints at is noticed.
        More than `most` are refused, and few of those fetched. The query then has no LIMIT of its own.
        """
        scope, labels = f"{BLANK_PREFIX}r{secrets.token_hex(8)}n", dict[Term, Term]()
        for rows in self._replies(query, variables, deadline, expected, most):
            blanks = dict.fromkeys(_blank_nodes(rows))
            if labels and not all(node.text.startswith(_LASTING_LABEL) for node in blanks):
                raise self._client.error(
                    "blank nodes are spread over several pages of an answer, and nothing tells which are "
                    "the same. Raise the endpoint's row limit, or read a dump of it as a file."
                )
            for node in blanks:
                labels.setdefault(node, Term(f"{scope}{len(labels)}"))
            yield from (tuple(t and labels.get(t, t) for t in row) for row in rows) if blanks else rows

    def select_with_digits(
        self,
        clause: str,
        variables: Sequence[str],
        numeric: Sequence[str],
        deadline: Deadline | None = None,
        *,
        expected: int | None = None,
        most: int | None = None,
    ) -> Iterator[Row]:
        """`select` for a WHERE clause. Virtuoso sends six digits of a double, unless asked for its text."""
        texts = {f"federate_digits_{name}": name for name in numeric}
        shown = [*(f"?{name}" for name in variables)]
        shown += [f'(IF(isNumeric(?{name}), STR(?{name}), "") AS ?{text})' for text, name in texts.items()]
        places, count = list(map(variables.index, numeric)), len(variables)
        for found in self.select(
            f"SELECT {' '.join(shown)} {clause}", [*variables, *texts], deadline, expected=expected, most=most
        ):
            row = list(found[:count])
            for at, digits in zip(places, found[count:], strict=True):
                if (term := row[at]) and term.type in FLOATING and digits and digits.text:
                    row[at] = Term(digits.text, term.type)
            yield tuple(row)

    def count(self, query: str, deadline: Deadline | None = None) -> int:
        """The number of a SELECT's solutions."""
        counting = f"SELECT (COUNT(*) AS ?federate_count) WHERE {{ {{ {query}\n}} }}"
        match self._ask(counting, ["federate_count"], deadline).rows:
            case [(number,)]:
                return self.number(number)
        return self.number(None)

    def number(self, count: Term | None) -> int:
        if not (count and count.text.isdecimal()):
            raise self._client.error("it does not answer COUNT, so nothing shows that an answer is whole.")
        return int(count.text)

    def check_size(self, rows: int, most: int | None) -> None:
        if most is not None and rows > most:
            raise LimitError(
                f"'{self.name}' has more than the limit of {most:,} rows for one pattern. Narrow the query."
            )

    def _replies(
        self,
        query: str,
        variables: Sequence[str],
        deadline: Deadline | None,
        total: int | None,
        most: int | None,
    ) -> Iterator[list[Row]]:
        size = PAGE_ROWS
        if total is None or total <= PAGE_ROWS:
            try:
                limit = "" if most is None else f" LIMIT {most + 1}"
                rows, is_capped = self._ask(query + limit, variables, deadline)
            except TooLargeError:
                pass
            else:
                self.check_size(len(rows), most)
                if total is None and (is_capped or self._looks_capped(len(rows))):
                    total = self.count(query, deadline)
                if total is None or len(rows) >= total:
                    yield rows
                    return
                size = len(rows)
        total = self.count(query, deadline) if total is None else total
        self.check_size(total, most)
        yield from self._pages(query, variables, deadline, total, size)

    def _looks_capped(self, rows: int) -> bool:
        """People choose round numbers for limits."""
        is_round = rows % 50 == 0 or rows.bit_count() == 1
        return rows >= max(50, self._most_rows) and is_round

    def _pages(
        self, query: str, variables: Sequence[str], deadline: Deadline | None, total: int, size: int
    ) -> Iterator[list[Row]]:
        """Each page starts with the last row of the one before, which shows if rows have shifted."""
        listed = " ".join(f"?{name}" for name in variables)
        # Virtuoso refuses to slice past row 10,000 in the query that sorts, but not in one around it.
        ordered = f"SELECT {listed} WHERE {{ {{ {query}\n}} }} ORDER BY {listed}"
        ordered = f"SELECT {listed} WHERE {{ {{ {ordered} }} }}"
        done, last = 0, list[Row]()
        while done < total:
            # One row more than is due shows if the answer has grown.
            limit = min(size, len(last) + total - done + 1)
            try:
                page = self._ask(f"{ordered} LIMIT {limit} OFFSET {done - len(last)}", variables, deadline)
            except TooLargeError:
                if (size := limit // 4) < 2:
                    raise
                continue
            repeated, rows = page.rows[: len(last)], page.rows[len(last) :]
            done += len(rows)
            if not rows or done > total or _shapes(repeated) != _shapes(last):
                raise self._client.error(
                    f"the pages of an answer of {total:,} rows do not fit together near row {done:,}. "
                    "Either its data changed meanwhile, so try again, or it cannot page past its row limit."
                )
            yield rows
            last = rows[-1:]

    def _ask(self, query: str, variables: Sequence[str], deadline: Deadline | None) -> _Page:
        reply = self._client.fetch(_ACCEPT, form={"query": query}, deadline=deadline)
        headers = reply.response.headers
        if state := headers.get("X-SQL-State"):
            is_late = state == "S1TAT"
            problem = f"it stopped in mid-answer at {'its own time limit' if is_late else 'a fault'}."
            raise SourceError(self.name, problem, timed_out=is_late)
        try:
            rows = rows_of(self._client.parsed(reply), variables)
        except TermError as error:
            raise self._client.error(f"the answer holds {error}.") from None
        except (LookupError, TypeError, AttributeError, UnicodeError):
            raise self._client.error("the reply is not SPARQL results. Check the address.") from None
        self._most_rows = max(self._most_rows, len(rows))
        cap = headers.get("X-SPARQL-MaxRows")
        return _Page(rows, cap is not None and not (cap.isdecimal() and len(rows) < int(cap)))


def _blank_nodes(rows: Iterable[Row]) -> Iterator[Term]:
    return (term for row in rows for term in row if term and term.is_blank)


def _shapes(rows: Iterable[Row]) -> list[object]:
    """What stays the same when rows are sent again."""
    return [term and (term.is_blank or term) for row in rows for term in row]
