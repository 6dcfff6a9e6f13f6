# shellcheck shell=sh
# What tests/deploy/breakages.py needs to break and to repair Piper's image with no network: wheels
# that are too old or are for another platform, and a small Debian repository.
base=bookworm
build "$base"
build voices

# download FOLDER PIP_ARGUMENT...
download() {
	folder=$DEST/$1
	shift
	"$RIGS/voices/bin/python" -m pip download --no-cache-dir --only-binary :all: \
		--dest "$folder" "$@"
}

download old --python-version 3.11 --no-deps onnxruntime==1.17.3 numpy==1.26.4 wyoming==1.5.4 \
	flask==2.2.2 torchaudio==2.5.1
download web --python-version 3.11 flask==3.1.2 werkzeug==3.1.3
download foreign --python-version 3.12 --no-deps onnxruntime==1.23.2
download foreign --python-version 3.11 --no-deps --platform manylinux2014_aarch64 piper-tts==1.8.0

mkdir "$DEST/tree" "$DEST/debs"
copy_base "$DEST/tree"
inside "$DEST/tree" sh -ec '
	apt-get -q -o APT::Update::Error-Mode=any update
	mkdir /debs; cd /debs
	apt-get -q download libexpat1 libsqlite3-0'
for package in "$DEST"/tree/debs/*.deb; do
	dpkg-deb --field "$package"
	echo "Filename: ./${package##*/}"
	echo "Size: $(stat -c %s "$package")"
	echo "SHA256: $(sha256sum <"$package" | cut -d ' ' -f 1)"
	echo
	mv "$package" "$DEST/debs"
done >"$DEST/debs/Packages"
rm -rf --one-file-system "$DEST/tree"
