"""A column of four values for each Arrow type."""

import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = ["a", None, "long enough to lie outside its view", "é"]
BYTES = [b"\xff", None, b"\x00" * 20, b""]
LISTS = [[1], None, [2, None], []]
FAR = [2**31 - 1, None, -3_000_000, 1]


def _nested(values, type):
    return pa.array([[each] for each in values], pa.list_(type))


_VIEWS, _NUMBERS = pa.array(TEXT, pa.string_view()), pa.array([1, 2, None, 4])
_KINDS = pa.array([0, 1, 1, 0], pa.int8())
_RUNS = pc.run_end_encode(pa.array(["a", "a", None, "b"]))

COLUMNS = {
    "null": pa.nulls(4),
    "float16": pa.array(np.array([1.5, np.inf, -0.0, 2], np.float16)),
    "uint64": pa.array([2**64 - 1, None, 0, 1], pa.uint64()),
    "decimal128": pa.array([Decimal("1.10"), None, 0, 1], pa.decimal128(5, 2)),
    "decimal256": pa.array([10**60, None, 0, 1], pa.decimal256(70, 0)),
    "string view": _VIEWS,
    "binary view": pa.array(BYTES, pa.binary_view()),
    "fixed binary": pa.array([b"a", None, b"\xff", b"b"], pa.binary(1)),
    "list view": pa.array(LISTS, pa.list_view(pa.int8())),
    "large list view": pa.array(LISTS, pa.large_list_view(pa.int8())),
    "fixed list": pa.array([[1], None, [2], [None]], pa.list_(pa.int8(), 1)),
    "list of views": _nested(TEXT, pa.string_view()),
    "struct of views": pa.StructArray.from_arrays([_VIEWS, _NUMBERS], ["text", "n"]),
    "struct of runs": pa.StructArray.from_arrays([_RUNS], ["text"]),
    "empty struct": pa.array([{}, None, {}, {}], pa.struct([])),
    "twin fields": pa.StructArray.from_arrays([_NUMBERS, _NUMBERS], ["n", "n"]),
    "run-end": _RUNS,
    "dictionary": pa.array(TEXT).dictionary_encode(),
    "dictionary of views": pa.DictionaryArray.from_arrays([0, 2, None, 0], _VIEWS),
    "two dictionaries": pa.chunked_array(
        [pa.array(each).dictionary_encode() for each in (TEXT[:2], TEXT[2:])]
    ),
    "sparse union": pa.UnionArray.from_sparse(_KINDS, [_NUMBERS, pa.array(TEXT)]),
    "dense union": pa.UnionArray.from_dense(
        _KINDS, pa.array([0, 0, 2, 1], pa.int32()), [_NUMBERS, pa.array(TEXT)]
    ),
    "union of views": pa.UnionArray.from_sparse(_KINDS, [_NUMBERS, _VIEWS]),
    "map": pa.array([[("a", 1), ("a", 2)], None, [], [("b", None)]], pa.map_(pa.utf8(), pa.int8())),
    "map of views": pa.array([[("k", t)] for t in TEXT], pa.map_(pa.utf8(), pa.string_view())),
    "uuid": pa.array([uuid.UUID(int=n).bytes for n in range(4)], pa.uuid()),
    "json": pa.array(["[1]", None, "{}", "2"], pa.json_()),
    "json view": pa.ExtensionArray.from_storage(pa.json_(pa.string_view()), _VIEWS),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(16).reshape(4, 2, 2)),
    "interval": pa.array([(1, 2, 3), None, (0, 0, -1), (1, 1, 1)], pa.month_day_nano_interval()),
    "duration ns": pa.array([1, None, -1, 2**62], pa.duration("ns")),
    "long duration": pa.array([2**50, None, -1, 0], pa.duration("s")),
    "time ns": pa.array([1, None, 0, 1001], pa.time64("ns")),
    "timestamp ns": pa.array([1, None, -1, 2**62], pa.timestamp("ns", "Asia/Tokyo")),
    "far date": pa.array(FAR, pa.date32()),
    "far timestamp": pa.array([253_402_300_800_000, None, -(10**14), 0], pa.timestamp("ms")),
    "list of far dates": _nested(FAR, pa.date32()),
    "unknown zone": pa.array([0, None, 1, 2], pa.timestamp("ms", "No/Such")),
}
