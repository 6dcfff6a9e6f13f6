# shellcheck shell=sh
# The Debian 13 tree that tests/rigs/boot.sh boots in namespaces: systemd, Podman and Docker, but
# no udev. Docker's daemon is off until a test enables it.
base=minimal
build "$base"
copy_base "$DEST"

# shellcheck disable=SC2086 # a list of words
apt_install "$DEST" $RUNTIME_LIBRARIES busybox-static \
	systemd systemd-sysv dbus dbus-user-session libpam-systemd login \
	podman crun runc catatonit uidmap passt nftables iproute2 \
	docker.io docker-cli docker-compose podman-compose iptables rootlesskit slirp4netns \
	python3-venv acl sudo procps curl libcurl4t64 libsndfile1 libkissfft-float131

# write PATH: standard input becomes a file of the tree.
write() {
	mkdir -p "$(dirname "$DEST$1")"
	cat >"$DEST$1"
}

echo rig | write /etc/hostname
echo '127.0.0.1 localhost rig' | write /etc/hosts
echo 'nameserver 192.0.2.1' | write /etc/resolv.conf
echo 'tts ALL=(ALL:ALL) NOPASSWD: ALL' | write /etc/sudoers.d/tts

# The host may keep the pids controller to itself, and may forbid raising a limit.
write /etc/containers/containers.conf.d/rig.conf <<'END'
[containers]
pids_limit = 0
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
END

# The first three masked units would set up the kernel, which is the host's. A user's Quadlets wait
# for network-online.target, which nothing else here would pull in.
inside "$DEST" sh -eu <<'END'
useradd --create-home --uid 1000 tts
useradd --create-home --uid 1001 other
systemctl mask systemd-sysctl.service systemd-binfmt.service systemd-modules-load.service \
	systemd-pstore.service systemd-random-seed.service e2scrub_reap.service \
	timers.target getty.target
systemctl disable docker.service docker.socket containerd.service
systemctl add-wants multi-user.target network-online.target
systemctl set-default multi-user.target
mkdir -p /var/lib/containers /var/lib/docker /.proc
rm -r /var/lib/apt/lists/*
END
