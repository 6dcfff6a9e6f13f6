# shellcheck shell=sh
# What tests/deploy builds Piper's image from, with no network: Debian 12 with Python, and the
# wheels of wyoming-piper for that Python. The voice is the voices rig's.
base=bookworm
build "$base"
mkdir -p "$DEST/tree"
copy_base "$DEST/tree"
apt_install "$DEST/tree" python3 python3-venv
rm -r "$DEST"/tree/var/lib/apt/lists/* "$DEST"/tree/usr/share/doc/* "$DEST"/tree/usr/share/locale/*
tar -C "$DEST/tree" -cf "$DEST/base.tar" .
rm -rf --one-file-system "$DEST/tree"

build voices
"$RIGS/voices/bin/python" -m pip download --no-cache-dir --dest "$DEST/wheels" \
	--python-version 3.11 --only-binary :all: \
	wyoming-piper==2.5.2 wyoming==1.10.2 piper-tts==1.8.0 onnxruntime==1.23.2 numpy==2.3.4
