"""Writes the small files that seed the Parquet reader's fuzzer: each encoding, codec, type and nesting.

seeds.py land/source/testdata/parquet
"""

import datetime
import decimal
import sys
import uuid
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

MOMENT = datetime.datetime(2026, 3, 4, 5, 6, 7, 8000)
INTEGERS = [1, None, -5, 300, 300, 300, 300, 300, 300, 300, 300, 70000]
TEXTS = ["paid", None, "pay", "", "é", "paid"]
FIXED = pa.array([b"abcd", None, b"abzz"], pa.binary(4))


def save(name: str, values: pa.Array, **options: Any) -> None:
    defaults = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.table({"x": values}), f"{sys.argv[1]}/{name}.parquet", store_schema=False, **(defaults | options))


def encodings() -> None:
    columns = {
        "bool": (pa.array([True, None, False, True]), ["RLE"]),
        "int32": (pa.array(INTEGERS, pa.int32()), ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]),
        "int64": (pa.array(INTEGERS), ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]),
        "float": (pa.array([0.5, None, -3.25], pa.float32()), ["BYTE_STREAM_SPLIT"]),
        "double": (pa.array([0.1, None, 1e300]), ["BYTE_STREAM_SPLIT"]),
        "text": (pa.array(TEXTS), ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]),
        "fixed": (FIXED, ["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"]),
    }
    for name, (values, others) in columns.items():
        save(f"{name}-plain", values)
        for encoding in others:
            save(f"{name}-{encoding.lower()}", values, column_encoding=encoding, data_page_version="2.0")
    for name in ["int64", "text", "fixed"]:
        save(f"{name}-dictionary", columns[name][0], use_dictionary=True)


def pages() -> None:
    for codec in ["snappy", "gzip", "brotli", "zstd", "lz4"]:
        save(codec, pa.array(TEXTS * 3), compression=codec, data_page_version="2.0" if codec == "zstd" else "1.0")
    save("checksums", pa.array(TEXTS), write_page_checksum=True)
    save("row-groups", pa.array(INTEGERS), row_group_size=8, data_page_size=1, write_batch_size=4)


def types() -> None:
    prices = [decimal.Decimal("-1.25"), None]
    save("decimal-int", pa.array(prices, pa.decimal128(9, 2)), store_decimal_as_integer=True)
    save("decimal-wide", pa.array(prices, pa.decimal256(50, 20)))
    save("int96", pa.array([MOMENT, None]), use_deprecated_int96_timestamps=True)
    save("half", pa.array([0x3C00, None], pa.uint16()).view(pa.float16()))
    save("uuid", pa.array([uuid.UUID(int=7).bytes, None], pa.uuid()))
    for name, value, kind in [
        ("unsigned", 2**63, pa.uint64()),
        ("date", MOMENT.date(), pa.date32()),
        ("time", MOMENT.time(), pa.time32("ms")),
        ("timestamp", MOMENT, pa.timestamp("ns", "UTC")),
        ("datetime", MOMENT, pa.timestamp("ms")),
    ]:
        save(name, pa.array([value, None], kind))


def nesting() -> None:
    lists = pa.array([[1, None], [], None, [2]])
    save("list", lists)
    save("list-legacy", lists, use_compliant_nested_type=False)
    save("list-of-lists", pa.array([[["a"], [], None], None]), data_page_version="2.0")
    save("struct", pa.array([{"n": 1, "in": {"at": MOMENT}}, None, {"n": None, "in": None}]))
    save("list-of-structs", pa.array([[{"n": 1, "tags": ["a", "b"]}, None], []]), use_dictionary=True)
    save("map", pa.array([[("a", [1.5]), ("b", None)], [], None], pa.map_(pa.string(), pa.list_(pa.float64()))))


encodings()
pages()
types()
nesting()
