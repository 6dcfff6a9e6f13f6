#!/bin/bash
# Like the published image's, it sets two options and puts the container's arguments after them.
exec /usr/src/.venv/bin/python3 -m wyoming_piper --uri tcp://0.0.0.0:10200 --data-dir /data "$@"
