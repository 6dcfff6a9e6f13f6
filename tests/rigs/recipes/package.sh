# shellcheck shell=sh
# Two Debian 13 trees. builder makes the package and judges it. clean is bare, with the archives
# of the runtime libraries at hand, so that apt can install what the package declares offline.
base=minimal
build "$base"
mkdir -p "$DEST/builder" "$DEST/clean"
copy_base "$DEST/builder"
copy_base "$DEST/clean"

apt_install "$DEST/builder" build-essential debhelper lintian pkgconf scdoc glslang-tools \
	libudev-dev libdrm-dev libpci-dev libjansson-dev libacl1-dev libyaml-dev \
	libsmartcols-dev libvulkan-dev libcurl4-openssl-dev libsndfile1-dev libkissfft-dev

inside "$DEST/clean" apt-get -q -o APT::Update::Error-Mode=any update
# shellcheck disable=SC2086 # a list of words
inside "$DEST/clean" apt-get -qy -o Acquire::Retries=3 --no-install-recommends --download-only \
	install $RUNTIME_LIBRARIES
