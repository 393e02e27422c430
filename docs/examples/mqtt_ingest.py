"""Stores MQTT readings as points: mqtt_ingest.py HOST PORT. The PG* variables name the database.

A number published to plant/PUMP-1/TEMP becomes a point of tag PUMP-1.TEMP.
"""

import sys
from typing import Any

import psycopg
from paho.mqtt import subscribe

database = psycopg.connect(autocommit=True)


def store(client: Any, userdata: Any, message: Any) -> None:
    """The broker gets its acknowledgement when this returns, which is after the commit."""
    _, asset, measure = message.topic.split("/")
    try:
        value = float(message.payload)
    except ValueError:
        print(f"skipped {message.topic}: {message.payload!r} is not a number", file=sys.stderr)
        return
    database.execute(
        "INSERT INTO eql.point (asset_id, tag_id, value) VALUES (%s, %s, %s)", (asset, f"{asset}.{measure}", value)
    )


# With a lasting session, the broker keeps what is published while this program is down.
subscribe.callback(
    store, "plant/+/+", qos=1, hostname=sys.argv[1], port=int(sys.argv[2]), client_id="eql-ingest", clean_session=False
)
