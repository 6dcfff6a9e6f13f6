#!/bin/sh
# Usage: enter.sh TREE [PATH...] -- COMMAND...
#
# Runs COMMAND chrooted in TREE with /proc, /dev, an empty /tmp, and each absolute host PATH at
# the same place. The mounts are private, so they vanish however COMMAND ends.
set -eu

# shellcheck disable=SC2016 # expanded by the inner shell
exec unshare --mount sh -euc '
	tree=$1
	shift
	mount -t proc proc "$tree/proc"
	mount --rbind /dev "$tree/dev"
	mount -t tmpfs tmpfs "$tree/tmp"
	while [ "$1" != -- ]; do
		if [ -d "$1" ]; then
			mkdir -p "$tree$1"
		elif [ ! -e "$tree$1" ]; then
			install -D /dev/null "$tree$1"
		fi
		mount --bind "$1" "$tree$1"
		shift
	done
	shift
	exec chroot "$tree" "$@"
' enter.sh "$@"
