#!/bin/sh
# Usage: bundle-libraries.sh PREFIX
#
# Copies the shared libraries that PREFIX/bin/tts-preflight needs into PREFIX/lib/tts-preflight,
# each with its Debian package's version and copyright file. It runs on Debian and Ubuntu.
set -eu

prefix=$1
libraries=$prefix/lib/tts-preflight
licenses=$prefix/share/doc/tts-preflight/libraries

# The program loads these with dlopen() when it analyzes audio, so ldd does not list them.
OPENED_LATER='libsndfile.so.1 libkissfft-float.so.131'

# These libraries are not bundled, and neither are libcurl and the GPU drivers, which are loaded at
# run time. libudev must match the host's udev database, and the host's libcurl and drivers also use
# zlib.
HOST_LIBRARIES='/(ld-linux[^/]*|lib(c|m|udev|z)\.so\.[0-9]+)$'

# needed FILE: prints the paths of the libraries that FILE needs, except the host's.
needed() {
	ldd "$1" | awk '$2 == "=>" { print $3 }' | grep -Ev "$HOST_LIBRARIES" || true
}

paths=$(needed "$prefix/bin/tts-preflight")
for name in $OPENED_LATER; do
	path=$(${CC:-cc} -print-file-name="$name")
	paths="$paths $path $(needed "$path")"
done

mkdir -p "$libraries" "$licenses"
for path in $paths; do
	install -m644 "$path" "$libraries"
	# dpkg may have recorded the file under either /lib or /usr/lib.
	package=$(dpkg-query -S "*/${path##*/}" | sed -n '1s/:.*//p')
	{
		# shellcheck disable=SC2016 # dpkg-query expands the fields
		dpkg-query -W -f 'Built from the source package ${source:Package} ${source:Version}.\n\n' \
			"$package:$(dpkg --print-architecture)"
		cat "/usr/share/doc/$package/copyright"
	} >"$licenses/$package"
done

# The copyright files refer to the full texts in this directory.
grep -Eoh 'common-licenses/[[:alnum:].-]*[[:alnum:]]' "$licenses"/lib* | sort -u |
	while read -r text; do
		install -Dm644 "/usr/share/$text" "$licenses/$text"
	done
