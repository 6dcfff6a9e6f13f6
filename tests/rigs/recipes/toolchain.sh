# shellcheck shell=sh
# Debian 13's compilers, with what it takes to build for arm64 and to run the result.
bootstrap trixie
inside "$DEST" dpkg --add-architecture arm64
# Two architectures of one package may ship manual pages that differ, which dpkg refuses.
echo 'path-exclude=/usr/share/man/*' >"$DEST/etc/dpkg/dpkg.cfg.d/no-manuals"

set -- make pkgconf pkgconf:arm64 gcc clang glslang-tools gcc-aarch64-linux-gnu qemu-user
for library in c6 udev drm pci jansson acl1 yaml smartcols vulkan curl4-openssl sndfile1 kissfft; do
	set -- "$@" "lib$library-dev" "lib$library-dev:arm64"
done
apt_install "$DEST" "$@"
