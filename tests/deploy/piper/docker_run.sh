#!/bin/bash
# Like the published image's entry point: passes two options, then the container's arguments.
exec /usr/src/.venv/bin/python3 -m wyoming_piper --uri tcp://0.0.0.0:10200 --data-dir /data "$@"
