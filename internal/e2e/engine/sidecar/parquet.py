"""Reads Parquet with pyarrow, a reader independent of the writer and of DuckDB."""

import pyarrow as pa
import pyarrow.parquet as pq


def rewrite(path: str) -> list[dict[str, str]]:
    """Rewrites a file for DuckDB, which cannot hold 76 digits, and returns its Arrow types."""
    table = pq.read_table(path, page_checksum_verification=True, partitioning=None, use_threads=False)
    columns = [{"name": field.name, "type": str(field.type)} for field in table.schema]
    for index, field in enumerate(table.schema):
        if pa.types.is_decimal256(field.type):
            text = [None if value is None else format(value, "f") for value in table[index].to_pylist()]
            table = table.set_column(index, field.name, pa.array(text, pa.string()))
    pq.write_table(table, path, compression="none")
    return columns
