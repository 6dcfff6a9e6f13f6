# shellcheck shell=sh
# Debian 13 with the programs that read tts-preflight's output or that it questions.
copy_base "$DEST"

# XRT supports NPUs only in its backport.
sed 's/ trixie / trixie-backports /' "$DEST/etc/apt/sources.list" \
	>"$DEST/etc/apt/sources.list.d/backports.list"

# shellcheck disable=SC2086 # a list of words
apt_install "$DEST" $RUNTIME_LIBRARIES podman udev promtool \
	mesa-vulkan-drivers mesa-drm-shim vulkan-tools \
	libxrt2/trixie-backports libxrt-npu2/trixie-backports libxrt-utils/trixie-backports
