"""The `dedupe` command."""

import re
import signal
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from federate.base.disk import write_out
from federate.cli.messages import Row, aligned, as_json, complain, progress, say, warn
from federate.cli.options import Spark
from federate.deduping.report import Report

app = typer.Typer()


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


def _flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


Many = list[str] | None
One = str | None


@app.command()
def dedupe(
    context: typer.Context,
    files: Annotated[
        Many, typer.Argument(metavar="FILE_OR_URL", help="Tables, RDF files, databases or web addresses.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A csv, tsv, parquet or xlsx file for the rows."),
    ] = None,
    format: Annotated[One, _option("EXTENSION", "The output's format, if its name does not say.")] = None,
    keep: Annotated[
        Literal["all", "representative", "golden"], typer.Option(help="Every row, or one for each group.")
    ] = "all",
    review: Annotated[Path | None, _option("FILE", "Write the uncertain pairs here.")] = None,
    report: Annotated[Path | None, _option("FILE", "Write the report here, as JSON.")] = None,
    id: Annotated[Many, _option("COLUMN", "Identifies a row, and is never compared.")] = None,
    unique: Annotated[Many, _option("STEM", "A file that has no duplicates of its own.")] = None,
    across: Annotated[bool, _flag("--across", "Compare only rows of different files.")] = False,
    compare: Annotated[Many, _option("COLUMNS", "Compare only these.")] = None,
    pass_through: Annotated[Many, _option("COLUMNS", "Compare all but these.")] = None,
    kind: Annotated[Many, _option("COLUMN=KIND", "What a column holds, such as phone or birth_date.")] = None,
    missing: Annotated[Many, _option("TEXT", "A cell that means no value, such as n/a.")] = None,
    respect: Annotated[
        Many, _option("[COLUMN=]LIST", "Do not ignore case, accents, symbols, width or kana.")
    ] = None,
    token_delimiters: Annotated[One, _option("CHARACTERS", "What parts words, beside spaces.")] = None,
    threshold: Annotated[
        float | None, _option("0..1", "Group by this similarity, not by the learned probability.")
    ] = None,
    exact: Annotated[Many, _option("COLUMNS", "These must be equal within a group.")] = None,
    min_similarity: Annotated[Many, _option("COLUMN=0..1", "The least similarity in one column.")] = None,
    leading_digits: Annotated[Many, _option("COLUMNS", "The digits that start these must be equal.")] = None,
    trailing_digits: Annotated[Many, _option("COLUMNS", "The digits that end these must be equal.")] = None,
    similarities: Annotated[bool, _flag("--similarities", "Add each field's similarity.")] = False,
    representative_values: Annotated[
        bool, _flag("--representative-values", "Add the representative's value of each field.")
    ] = False,
    window: Annotated[int | None, _option("N", "Sort the rows, and compare each with N-1 more.")] = None,
    adaptive: Annotated[bool, _flag("--adaptive", "Widen the window where it finds duplicates.")] = False,
    sort_by: Annotated[Many, _option("COLUMNS", "One pass of the window. Repeat it for more.")] = None,
    memory: Annotated[One, _option("SIZE", "Such as 2GB. Beyond it, work spills to disk.")] = None,
    spark: Spark = None,
    source: Annotated[Many, _option("NAME", "Also read this source of the federation.")] = None,
    input_format: Annotated[One, _option("EXTENSION", "The files' format, or lines.")] = None,
    encoding: Annotated[One, _option("NAME", "The files' encoding.")] = None,
    delimiter: Annotated[One, _option("CHARACTER", "What parts the cells.")] = None,
    header: Annotated[bool | None, _flag("--header/--no-header", "Whether a row names the columns.")] = None,
    sheet: Annotated[One, _option("NAME", "The workbook's sheet.")] = None,
    rows: Annotated[One, _option("PATH", "Where the rows are in JSON or XML.")] = None,
    members: Annotated[One, _option("PATTERN", "The files to read in a zip archive.")] = None,
    type: Annotated[One, _option("CLASS", "In RDF, the class whose members are the rows.")] = None,
) -> None:
    """Find the duplicates in any tables, with no set-up.

    For example, `federate dedupe customers.csv -o out.csv`. Rows about one thing get the same `_key_out`.
    The columns' kinds and weights are learned, so most files need none of the options.
    """
    from federate.deduping.locations import locate, locate_source
    from federate.deduping.options import Options
    from federate.deduping.running import run
    from federate.deduping.wording import errors_in
    from federate.deduping.workplace import workplace
    from federate.deduping.writing import check_outputs, table_format, written
    from federate.partitions.memory import interrupt_at_limit, use_one_heap

    def flagged(message: str) -> str:
        return _with_flags(message, Options.model_fields)

    use_one_heap()
    interrupt_at_limit(lambda error: complain(str(error)))
    for number in signal.valid_signals():  # so that the work folder is deleted, unless under nohup
        if (
            getattr(number, "name", "") in ("SIGTERM", "SIGHUP")
            and signal.getsignal(number) != signal.SIG_IGN
        ):
            signal.signal(number, signal.getsignal(signal.SIGINT))
    folder = context.obj.absolute()  # as Spark's executors start elsewhere
    with errors_in(flagged):
        options = Options.of({name: context.params[name] for name in Options.model_fields})
        format, review_format = table_format(output, format), table_format(review)
        locations = [found for file in files or () for found in locate(file, options, folder)]
        locations += [found for name in source or () for found in locate_source(name, folder)]
        check_outputs([path for path in (output, review, report) if path], locations)
        is_file = output and (output.is_file() or not output.exists())
        parent = output.resolve().parent if output and is_file else None
        with workplace(parent, options.memory, spark) as workers:
            with progress() as step:
                outcome = run(locations, options, workers, step)
                table, pairs = workers.run(lambda: (outcome.table(), outcome.review() if review else None))
                if output:
                    step("Writing")
                    write_out(output, written(table, format))
            if not output:  # once the spinner has left the terminal
                write_out(sys.stdout.buffer, written(table, format))
                sys.stdout.flush()
            if review:
                write_out(review, written(pairs, review_format))
    if report:
        write_out(report, [as_json(outcome.report).encode(), b"\n"])
    say("", *_lines(outcome.report, bool(review)))
    warn(list(map(flagged, outcome.report.warnings)))


def _with_flags(message: str, options: Collection[str]) -> str:
    """Messages name an option as Python and HTTP do."""
    message = message.replace("turn off `header`", "pass --no-header")
    return re.sub(
        r"(?<!the source's )`(\w+)`",
        lambda found: f"--{found[1].replace('_', '-')}" if found[1] in options else found[0],
        message,
    )


def _lines(report: Report, has_review: bool) -> Iterator[str]:
    if report.fields:
        fields: list[Row] = [["Field", "kind", "share", "columns"]]
        for field in report.fields:
            columns = dict.fromkeys(" + ".join(own) for own in field.columns.values())
            fields.append([field.name, field.kind, f"{field.importance:5.0%}", ", ".join(columns)])
        yield from (*aligned(fields), "")
    if report.inputs[1:]:
        inputs: list[Row] = [[one.name, one.rows, one.duplicates] for one in report.inputs]
        yield from (*aligned([["Input", "rows", "duplicates"], *inputs]), "")
    hint = " --review FILE writes them." * bool(report.pairs_for_review and not has_review)
    share = f" ({100 * report.comparisons / report.all_pairs:.3g}%)" if report.all_pairs else ""
    yield from (
        f"Rows: {report.rows:,}. Groups: {report.groups:,}, "
        f"of which {report.groups_with_duplicates:,} with duplicates.",
        f"Exact duplicates: {report.exact_duplicates:,}. "
        f"Probable duplicates: {report.probable_duplicates:,}.",
        f"Pairs left for review: {report.pairs_for_review:,}.{hint}",
        f"Comparisons: {report.comparisons:,} of {report.all_pairs:,} pairs{share}, "
        f"in {report.seconds:.1f} s.",
    )
