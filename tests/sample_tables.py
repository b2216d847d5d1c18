"""Two small tables of everyday types."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa

ROWS = range(12)
FLAT = pa.table(
    {
        "id": ROWS,
        "city": [["Łódź", None, 'a "b", c', ""][i % 4] for i in ROWS],
        "fare": [i * 1.25 - 3 for i in ROWS],
        "paid": [[True, False, None][i % 3] for i in ROWS],
        "tip": [Decimal(i * 17).scaleb(-2) for i in ROWS],
        "day": [date(1999, 12, 20 + i) for i in ROWS],
        "at": [datetime(2024, 2, 29, i, 30, 1, i * 1000) for i in ROWS],
    }
)
NESTED = FLAT.append_column(
    "stops", pa.array([[{"n": i, "tags": ["x", "yy"]}] * (i % 3) for i in ROWS])
).append_column(
    "counts", pa.array([[("k", i), ("l", -i)] for i in ROWS], pa.map_(pa.string(), pa.int32()))
)
