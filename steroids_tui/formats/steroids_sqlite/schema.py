"""What a database has. Its recorded version cannot be trusted, so its columns are probed."""

import sqlite3
from collections.abc import Sequence, Sized
from typing import Any

Row = Sequence[Any]


def marks(values: Sized) -> str:
    """A placeholder for each value."""
    return ", ".join("?" * len(values))


class Schema:
    """Writes SQL in which a column that is missing, or holds something odd, reads as empty."""

    def __init__(self, connection: sqlite3.Connection, version: int) -> None:
        self.version = version
        self._lists: dict[tuple[str, str, str], str] = {}
        self._columns: dict[str, set[str]] = {}
        for table, column in connection.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table' AND t.rootpage > 0"
        ):
            self._columns.setdefault(table, set()).add(column)

    def has(self, table: str, *columns: str) -> bool:
        return table in self._columns and self._columns[table].issuperset(columns)

    def texts(self, table: str, names: str) -> str:
        return ", ".join(
            f"CAST(ifnull({name}, '') AS TEXT)" if self.has(table, name) else "''" for name in names.split()
        )

    def _numbers(self, table: str, names: str) -> str:
        return ", ".join(
            f"CAST(ifnull({name}, 0) AS INTEGER)" if self.has(table, name) else "0" for name in names.split()
        )

    def select(
        self,
        connection: sqlite3.Connection,
        table: str,
        texts: str,
        numbers: str = "",
        rest: str = "",
        values: Sequence[object] = (),
    ) -> list[Row]:
        """Reads a table's rows: the text columns and then the numbers, each list split at spaces.

        There are no rows without the table.
        """
        if not self.has(table):
            return []
        if (key := (table, texts, numbers)) not in self._lists:
            self._lists[key] = ", ".join(
                filter(None, (self.texts(table, texts), self._numbers(table, numbers)))
            )
        return connection.execute(f"SELECT {self._lists[key]} FROM {table} {rest}", values).fetchall()
