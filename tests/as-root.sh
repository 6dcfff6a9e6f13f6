#!/bin/sh
# Usage: as-root.sh COMMAND...
#
# Runs COMMAND as root, because the constructed hosts of tests/hosts need chroot and files with many
# different owners. It uses a user namespace, or sudo if the system does not allow one.
set -eu

if [ "$(id -u)" = 0 ]; then
	exec "$@"
elif unshare --map-auto --map-root-user --mount true 2>/dev/null; then
	exec unshare --map-auto --map-root-user "$@"
fi
echo "$0: no user namespace with subordinate ids is allowed here, so the tests use sudo" >&2
exec sudo --preserve-env=CI,MAKELEVEL,TTS_BUILD,TTS_PREFLIGHT,TTS_RIGS \
	env PYTHONDONTWRITEBYTECODE=1 "$@"
