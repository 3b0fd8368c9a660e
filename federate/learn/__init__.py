"""Matching without rules: a model that is learned from the records alone.

The folders are its stages:

1. `schema` finds the tables' fields.
2. `forms` reads each field's values in their normal form.
3. `rows` makes one record of the rows that read the same.
4. `comparers` grades two records' values.
5. `candidates` finds the pairs worth comparing.
6. `weights` learns what each grade counts for, and scores a pair.
7. `groups` turns scored pairs into groups.

`training.py` is the outline of learning a `Model`, and `matcher.py` applies one.
"""
