"""Deletes rows as steroids-cli does, and keeps them for as long as the project is open, for an undo."""

import sqlite3
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from steroids_tui.formats.steroids_sqlite.schema import Schema, marks
from steroids_tui.model.errors import Conflict


class Reference(NamedTuple):
    table: str
    column: str
    # Whether its rows stay, and only the column is emptied.
    stays: bool = False


CALLS = (Reference("task_invocations", "task_id"),)
# What refers to a row comes before it. Dependencies are not here, because the rules put them back.
TASK = (
    Reference("tasks", "reference_task_id", stays=True),
    Reference("incidents", "task_id", stays=True),
    Reference("intake_reports", "linked_task_id", stays=True),
    *CALLS,
    *(Reference(table, "task_id") for table in ("task_locks", "disputes", "audit", "task_feedback")),
    Reference("tasks", "id"),
)
SECTION = (Reference("section_locks", "section_id"), Reference("sections", "id"))


class _Kept(NamedTuple):
    reference: Reference
    rowid: int
    values: Mapping[str, object]


class DeletedRows:
    def __init__(self) -> None:
        self._kept: dict[Hashable, list[_Kept]] = {}

    def delete(
        self,
        connection: sqlite3.Connection,
        schema: Schema,
        references: Sequence[Reference],
        key: str,
        label: Hashable,
    ) -> None:
        """Deletes what refers to `key`, and keeps it under `label`."""
        kept = []
        for reference in (one for one in references if schema.has(one.table, one.column)):
            table, column, stays = reference
            rows = connection.execute(f"SELECT rowid, * FROM {table} WHERE {column} = ?", [key])
            names = [name for name, *_ in rows.description[1:]]
            kept += [_Kept(reference, rowid, dict(zip(names, row, strict=True))) for rowid, *row in rows]
            action = f"UPDATE {table} SET {column} = NULL" if stays else f"DELETE FROM {table}"
            connection.execute(f"{action} WHERE {column} = ?", [key])
        self._kept[label] = kept

    def put_back(self, connection: sqlite3.Connection, label: Hashable, **changed: object) -> None:
        """Puts the rows back, with `changed` in the one that the others refer to."""
        if label not in self._kept:
            raise Conflict("What was deleted is no longer kept, so it cannot be put back.")
        for (table, column, stays), rowid, values in reversed(self._kept[label]):
            if stays:
                mend = f"UPDATE {table} SET {column} = ? WHERE id = ? AND {column} IS NULL"
                connection.execute(mend, [values[column], values["id"]])
                continue
            row = {**values, **(changed if column == "id" else {})}
            # Rows of the same second are in the order of their rowids. An integer id is the rowid.
            is_taken = connection.execute(f"SELECT 1 FROM {table} WHERE rowid = ?", [rowid]).fetchone()
            if not (is_taken or row.get("id") == rowid):
                row["rowid"] = rowid
            names = ", ".join('"{}"'.format(name.replace('"', '""')) for name in row)
            connection.execute(f"INSERT INTO {table} ({names}) VALUES ({marks(row)})", [*row.values()])
