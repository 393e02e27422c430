"""Passes a rule's matches on to MQTT: listener.py RULE BOOKMARK_FILE HOST PORT.

The rule notifies the channel of its own name. A notification only says "look now": the rows come
from the result table, after the last seq that was passed on, so a disconnect loses none.
"""

import sys
import time
from pathlib import Path
from typing import Any

import psycopg
from paho.mqtt import publish
from psycopg import sql

rule, bookmark, host, port = sys.argv[1], Path(sys.argv[2]), sys.argv[3], int(sys.argv[4])
NEW_ROWS = sql.SQL("SELECT seq, to_jsonb(r.*)::text FROM {} AS r WHERE seq > %s ORDER BY seq LIMIT 1000")


def catch_up(database: psycopg.Connection[Any]) -> None:
    last = int(bookmark.read_text()) if bookmark.exists() else 0
    while rows := database.execute(NEW_ROWS.format(sql.Identifier(rule)), (last,)).fetchall():
        publish.multiple([(f"matches/{rule}", row, 1, False) for _, row in rows], hostname=host, port=port)
        last = rows[-1][0]
        unfinished = bookmark.with_suffix(".new")
        unfinished.write_text(str(last))
        unfinished.replace(bookmark)


while True:
    try:
        with psycopg.connect(autocommit=True) as listening, psycopg.connect(autocommit=True) as reading:
            # Listen first: a row that lands during the catch-up then leaves a notification.
            listening.execute(sql.SQL("LISTEN {}").format(sql.Identifier(rule)))
            catch_up(reading)
            for _ in listening.notifies():
                catch_up(reading)
    except (psycopg.OperationalError, OSError) as error:
        print(f"reconnecting: {error}", file=sys.stderr)
        time.sleep(1)
