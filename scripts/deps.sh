#!/bin/sh
# Usage: deps.sh [GOAL]...
#
# Installs what the build needs, and what the make goals named need besides. On Debian and Ubuntu
# it runs apt-get; on Fedora and Arch it prints the command to run. What apt-get says is shown only
# if it fails, or with V=1 in the environment.
set -eu

# One row per dependency: its group, then its packages on Debian, Fedora and Arch. A comma separates
# packages, "a|b" means either one, and "-" means none.
table() {
	cat <<'END'
build  gcc,libc6-dev,make,pkg-config|pkgconf  gcc,make,pkgconf-pkg-config  gcc,make,pkgconf
build  libudev-dev                systemd-devel        systemd-libs
build  libdrm-dev                 libdrm-devel         libdrm
build  libpci-dev,pci.ids         pciutils-devel       pciutils
build  libjansson-dev             jansson-devel        jansson
build  libacl1-dev                libacl-devel         acl
build  libyaml-dev                libyaml-devel        libyaml
build  libsmartcols-dev           libsmartcols-devel   util-linux-libs
build  libvulkan-dev              vulkan-headers,vulkan-loader  vulkan-headers,vulkan-icd-loader
build  libcurl4-openssl-dev|libcurl4-gnutls-dev  libcurl-devel  curl
build  libsndfile1-dev|libsndfile-dev  libsndfile-devel  libsndfile
build  libkissfft-dev             kiss-fft-devel       kissfft
build  glslang-tools              glslang              glslang
build  scdoc                      scdoc                scdoc
test   libcmocka-dev              libcmocka-devel,libasan,libubsan  cmocka
test   umockdev,acl,uidmap        umockdev,acl         umockdev
test   python3-pytest             python3-pytest       python-pytest
test   python3-pytest-xdist       python3-pytest-xdist python-pytest-xdist
test   python3-jsonschema         python3-jsonschema   python-jsonschema
test   mesa-vulkan-drivers        mesa-vulkan-drivers  vulkan-swrast
test   vulkan-tools               vulkan-tools         vulkan-tools
test   strace,binutils            strace,binutils      strace,binutils
test   git                        git                  git
test   espeak-ng                  espeak-ng            espeak-ng
test   ansible-core               ansible-core         ansible-core
test   zsh,fish                   zsh,fish             zsh,fish
test   mandoc                     mandoc               -
test   clang,libclang-rt-dev      clang,compiler-rt    clang,compiler-rt
lint   clang-format,clang-tidy    clang-tools-extra    -
lint   shellcheck,flake8          ShellCheck,python3-flake8  shellcheck,flake8
lint   mypy                       python3-mypy         mypy
rigs   debootstrap,debian-archive-keyring  debootstrap,debian-keyring  debootstrap,debian-archive-keyring
rigs   qemu-system-x86,qemu-utils qemu-system-x86-core,qemu-img  qemu-system-x86,qemu-img
rigs   e2fsprogs                  e2fsprogs,glibc-static  e2fsprogs
bench  pciutils                   pciutils             pciutils
bench  likwid                     -                    -
END
}

groups=build
for goal; do
	case $goal in
	test-vm | test-pytest | rigs | rig-*) groups="$groups test rigs" ;;
	test* | fuzz* | example) groups="$groups test" ;;
	lint | typecheck | format) groups="$groups test lint" ;;
	bench | bench-kit) groups="$groups test bench" ;;
	esac
done

# packages COLUMN
packages() {
	table | awk -v groups=" $groups " -v column="$1" \
		'index(groups, " " $1 " ") && $column != "-" { print $column }' | tr , '\n'
}

# shellcheck disable=SC2016 # dpkg-query expands the field
missing_from_debian() {
	packages 2 | while read -r choices; do
		echo "$choices" | tr '|' '\n' |
			xargs dpkg-query -W -f '${db:Status-Status}\n' 2>/dev/null |
			grep -qx installed || echo "${choices%%|*}"
	done | xargs
}

quietly() {
	if [ "${V-}" = 1 ]; then
		"$@"
	else
		said=$("$@" 2>&1) || { printf '%s\n' "$said" >&2 && return 1; }
	fi
}

install_on_debian() {
	missing=$(missing_from_debian)
	[ -n "$missing" ] || return 0
	echo "deps: installing with apt-get: $missing"
	sudo=
	if [ "$(id -u)" != 0 ] && ! sudo=$(command -v sudo); then
		echo "deps: that needs root, and sudo is not installed" >&2
		exit 1
	fi
	# Carry on if the update fails: the cause may be an unrelated, outdated APT source.
	quietly ${sudo:+"$sudo"} apt-get -q update || true
	# shellcheck disable=SC2086 # a list of words
	quietly ${sudo:+"$sudo"} env DEBIAN_FRONTEND=noninteractive apt-get -qy \
		-o DPkg::Lock::Timeout=300 -o Acquire::Retries=3 --no-install-recommends --no-remove \
		install $missing
}

# shellcheck source=/dev/null
case " $(. /etc/os-release && echo "${ID-} ${ID_LIKE-}") " in
*" debian "*) install_on_debian ;;
*" fedora "*) echo "deps: run: sudo dnf install $(packages 3 | xargs)" ;;
*" arch "*) echo "deps: run: sudo pacman -S --needed $(packages 4 | xargs)" ;;
*) echo "deps: install your system's counterparts of: $(packages 2 | xargs)" ;;
esac
