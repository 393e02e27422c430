"""Writes a batch of points with psycopg 3. The PG* variables name the database."""

from datetime import UTC, datetime

import psycopg

readings = [(datetime.now(UTC), f"PUMP-{n}.TEMP", n / 10) for n in range(1, 1001)]

# The batch counts when the block commits, whole or not at all.
with psycopg.connect() as database:
    with database.cursor().copy("COPY eql.point (ts, tag_id, value) FROM STDIN") as copy:
        for reading in readings:
            copy.write_row(reading)
