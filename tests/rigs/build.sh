#!/bin/sh
# Usage: build.sh RIG...
#
# Builds the real programs that the tests run against. recipes/RIG.sh fills $DEST using the
# helpers below. Conda prefixes cannot be moved, so a rig is built in place and counts only once
# RIG.stamp, the checksum of what it was made from, lies beside it.
#
# Needs root, debootstrap and micromamba; the guest also needs cc, mke2fs and QEMU.
set -eu
umask 022

HERE=$(dirname "$(realpath "$0")")
RIGS=$(realpath -m "${TTS_RIGS:-${XDG_CACHE_HOME:-$HOME/.cache}/tts-preflight-rigs}")
RUNTIME_LIBRARIES='libudev1 libdrm2 libpci3 libjansson4 libsmartcols1 libacl1 libyaml-0-2'
export RUNTIME_LIBRARIES

# inside TREE COMMAND...
inside() (
	tree=$1
	shift
	env -u TMPDIR LC_ALL=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
		PATH=/usr/sbin:/usr/bin:/sbin:/bin "$HERE/enter.sh" "$tree" -- "$@"
)

# bootstrap SUITE: from the host's Debian mirror, or debootstrap's own if the host has none.
bootstrap() {
	# shellcheck disable=SC2016 # apt expands the field
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
	unshare --mount debootstrap --variant=minbase "$1" "$DEST" ${mirror:+"$mirror"}
	inside "$DEST" apt-get clean
}

# copy_base TREE
copy_base() {
	flock --shared "$RIGS/$base.lock" cp -a "$RIGS/$base/." "$1"
}

# apt_install TREE PACKAGE...
apt_install() (
	tree=$1
	shift
	inside "$tree" apt-get -q -o APT::Update::Error-Mode=any update
	inside "$tree" apt-get -qy -o Dpkg::Options::=--force-unsafe-io -o Acquire::Retries=3 \
		--no-install-recommends install "$@"
	inside "$tree" apt-get clean
)

# conda_install SPEC...
conda_install() {
	micromamba create -y -p "$DEST" --override-channels -c conda-forge "$@"
}

checksum() {
	{
		cat "$HERE/build.sh" "$HERE/enter.sh" "$recipe"
		[ -z "$base" ] || cat "$RIGS/$base.stamp"
		[ "$rig" != guest ] || cat "$HERE"/../vm/*.c
	} | sha256sum
}

abandon() {
	tail -n 30 "$DEST.log" >&2
	echo "rig $rig: failed, see $DEST.log" >&2
	rm -rf --one-file-system "$DEST"
}

build() (
	rig=$1
	recipe=$HERE/recipes/$rig.sh
	DEST=$RIGS/$rig

	case $rig in
	builder | debian | guest) base=minimal ;;
	*) base= ;;
	esac
	[ -z "$base" ] || build "$base"

	exec 9>"$DEST.lock"
	flock 9
	sum=$(checksum)
	if [ -d "$DEST" ] && [ "$sum" = "$(cat "$DEST.stamp" 2>/dev/null)" ]; then
		exit 0
	fi

	echo "rig $rig: building"
	started=$(date +%s)
	rm -rf --one-file-system "$DEST.stamp" "$DEST"
	trap abandon EXIT
	trap 'exit 1' HUP INT TERM
	# shellcheck source=/dev/null
	(. "$recipe") </dev/null >"$DEST.log" 2>&1
	trap - EXIT
	echo "$sum" >"$DEST.stamp"
	echo "rig $rig: built in $(($(date +%s) - started)) s"
)

usage() {
	echo "usage: $0 RIG..." >&2
	echo "rigs: $(basename -s .sh "$HERE"/recipes/*.sh | xargs)" >&2
	exit 2
}

[ $# -gt 0 ] || usage
for name; do
	case $name in */*) usage ;; esac
	[ -f "$HERE/recipes/$name.sh" ] || usage
done
mkdir -p "$RIGS"
for name; do
	build "$name"
done
