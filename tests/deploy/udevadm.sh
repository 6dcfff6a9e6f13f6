#!/bin/sh
# Stands in for udevadm on a machine that has no udev, with two constructed GPUs. It understands
# the calls of install.sh and the rules that generate writes; tests/vm has the real udev.
set -eu

devices='drm /dev/dri/renderD129 /sys/devices/pci0000:00/0000:c5:00.0/drm/renderD129
drm /dev/dri/renderD130 /sys/devices/pci0000:00/0000:c7:00.0/drm/renderD130
kfd /dev/kfd /sys/devices/virtual/kfd/kfd'

# Prints the value of a key in $rule.
key() {
	echo "$rule" | sed -n "s/.* $1\"\([^\"]*\)\".*/\1/p"
}

# Succeeds if the device has this subsystem, kernel name and parent.
matches() {
	# shellcheck disable=SC2254 # the kernel name is a pattern
	case $subsystem:$path in
	"$1":*"$3"*/$2) true ;;
	*) false ;;
	esac
}

apply_rules() {
	find /dev -maxdepth 1 -lname "$node" -delete
	[ "$1" != --action=add ] || chmod 660 "$node"
	while read -r rule; do
		matches "$(key SUBSYSTEM==)" "$(key KERNEL==)" "$(key KERNELS==)" || continue
		[ -z "$(key SYMLINK+=)" ] || ln -sf "$node" "/dev/$(key SYMLINK+=)"
		[ -z "$(key MODE=)" ] || chmod "$(key MODE=)" "$node"
		[ -z "$(key RUN+=)" ] || devnode=$node sh -c "$(key RUN+=)"
	done </run/loaded.rules
}

if [ "$1" = control ]; then
	grep -hs '^[^#]' /etc/udev/rules.d/*.rules | tee /run/loaded.rules >/dev/null
	exit
fi
echo "$devices" | while read -r subsystem node path; do
	case "$1 $2" in
	"trigger --dry-run") ! matches "$5" "$7" "$(basename "${9:-}")" || echo "$path" ;;
	"trigger --settle") case $4 in "$node" | "$path") apply_rules "$3" ;; esac ;;
	"info --root") case " $* " in *" $path "* | *" $node "*) echo "$node" ;; esac ;;
	*) exit 2 ;;
	esac
done
