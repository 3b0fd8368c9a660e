"""Every text in a federation's stored files, once decoded. A byte search would miss compressed ones."""

import json
import sqlite3
from contextlib import closing
from dataclasses import fields, is_dataclass
from urllib.parse import unquote

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import parquet

from federate.building.stash import read_stash

PLAIN = {".gitignore", "lock", "hash.key"}


def stored_texts(folder):
    """By file, its bytes and all its decoded values as one text in lower case."""
    files = [path for top in ("ledger", ".federate") for path in (folder / top).rglob("*") if path.is_file()]
    return {
        str(file.relative_to(folder)): unquote(
            "\n".join([file.read_bytes().decode(errors="ignore"), *texts_in(decoded(file))])
        ).casefold()
        for file in files
    }


def traces(folder, texts):
    return sorted(
        (file, text)
        for file, whole in stored_texts(folder).items()
        for text in texts
        if text.casefold() in whole
    )


def decoded(file):
    if file.name in PLAIN or file.suffix in (".lock", ".ttl"):
        return file.read_text()
    match file.suffix:
        case ".json":
            return json.loads(file.read_bytes())
        case ".parquet":
            return parquet.read_table(file)
        case ".arrow":
            return pa.ipc.open_file(file).read_all()
        case ".npy":
            return np.load(file)
        case ".lifted":
            return read_stash(file)
        case ".sqlite":
            with closing(sqlite3.connect(file)) as database:
                tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
                return [database.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables]
        case ".duckdb":
            with duckdb.connect() as database:
                database.execute(f"ATTACH '{file}' AS stored (READ_ONLY); USE stored")
                tables = database.execute("SHOW TABLES").fetchall()
                return [database.sql(f"FROM {name}").to_arrow_table() for (name,) in tables]
    raise AssertionError(f"{file} is of a kind that this test cannot decode")


def texts_in(value):
    if isinstance(value, str):
        yield value
        if value[:1] in "[{":  # JSON in a cell escapes what is not ASCII
            try:
                yield from texts_in(json.loads(value))
            except ValueError:
                return
    elif isinstance(value, bytes):
        yield value.decode(errors="ignore")
    elif is_dataclass(value):
        yield from texts_in([getattr(value, one.name) for one in fields(value)])
    elif isinstance(value, dict):
        yield from texts_in(list(value.items()))
    elif isinstance(value, pa.Table):
        yield from texts_in([value.schema.metadata, *(c for column in value.columns for c in column.chunks)])
    elif isinstance(value, pa.DictionaryArray):
        yield from texts_in(value.dictionary)  # also the entries that no row uses
    elif isinstance(value, pa.Array):
        yield from texts_in(value.to_pylist())
    elif isinstance(value, np.ndarray):
        yield from texts_in(value.tolist())
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)
    elif value is not None:
        yield str(value)
