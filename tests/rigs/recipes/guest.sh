# shellcheck shell=sh
# vmlinuz, initrd and disk.img of the Debian 13 machine that tests/vm/guest.py boots.
tree=$DEST/tree
mkdir -p "$tree"
copy_base "$tree"

# tiny-initramfs only spares the kernel package a heavier generator; its output is not used.
# shellcheck disable=SC2086 # a list of words
apt_install "$tree" $RUNTIME_LIBRARIES linux-image-amd64 tiny-initramfs kmod busybox-static \
	systemd systemd-sysv udev dbus dbus-user-session libpam-systemd login \
	podman crun runc catatonit uidmap passt nftables iproute2 \
	docker.io docker-cli docker-compose iptables acl sudo procps curl libcurl4t64 libsndfile1

# write PATH: standard input becomes a file of the guest.
write() {
	mkdir -p "$(dirname "$tree$1")"
	cat >"$tree$1"
}

# Programs

mkdir -p "$tree/srv/image/bin" "$tree/srv/initrd/bin"
cc -O2 -s -o "$tree/usr/local/sbin/runner" "$HERE/../vm/runner.c"
cc -O2 -static -s -o "$tree/srv/image/bin/engine" "$HERE/../vm/engine.c"
cp "$tree/usr/bin/busybox" "$tree/srv/image/bin"
chroot "$tree/srv/image" /bin/busybox --install -s /bin
tar -C "$tree/srv/image" -cf "$tree/srv/engine.tar" .

# Kernel and initrd

write /srv/initrd/init <<'END'
#!/bin/busybox sh
for module in /modules/*; do
	busybox insmod "$module"
done
busybox mount -t devtmpfs devtmpfs /dev
busybox mount -t ext4 /dev/vda /root
exec busybox switch_root /root /sbin/init
END
inside "$tree" sh -eu <<'END'
cd /srv/initrd
mkdir dev modules root
chmod +x init
cp /usr/bin/busybox bin
order=10
modprobe -S "$(ls /lib/modules)" --show-depends -a virtio_pci virtio_blk crc32c_generic ext4 |
	awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
	while read -r module; do
		busybox xzcat "$module" >"modules/$((order += 1)).ko"
	done
find . | busybox cpio -o -H newc >../initrd.cpio
END
mv "$tree/srv/initrd.cpio" "$DEST/initrd"
mv "$tree"/boot/vmlinuz-* "$DEST/vmlinuz"

# Emulation makes each module and each program cost about half a second of every boot. So only
# the modules in use stay, unpacked, and udev is shown only the buses that the tests look at.
inside "$tree" sh -eu <<'END'
kernel=$(ls /lib/modules)
cd "/lib/modules/$kernel"
mkdir used
modprobe -S "$kernel" --show-depends -a virtio_gpu virtio_console dummy tun overlay |
	awk '$1 == "insmod" { print $2 }' |
	while read -r module; do
		busybox xzcat "$module" >"used/$(basename "$module" .xz)"
	done
rm -r kernel
depmod "$kernel"
find /usr/lib/systemd/*-generators ! -type d ! -name 'podman-*' -delete
END
write /etc/systemd/system/systemd-udev-trigger.service.d/fewer.conf <<'END'
[Service]
ExecStart=
ExecStart=udevadm trigger --action=add -s pci -s virtio -s virtio-ports -s drm -s block
END

# Accounts and services

echo guest | write /etc/hostname
echo '127.0.0.1 localhost guest' | write /etc/hosts
echo 'nameserver 192.0.2.1' | write /etc/resolv.conf
echo 'tts ALL=(ALL:ALL) NOPASSWD: ALL' | write /etc/sudoers.d/tts
write /var/lib/systemd/linger/tts </dev/null

write /etc/systemd/system/runner.service <<'END'
[Unit]
Description=Run scripts for the tests
After=multi-user.target

[Service]
ExecStartPre=udevadm wait /dev/virtio-ports/runner
ExecStart=sh -c 'exec runner <>/dev/virtio-ports/runner >&0'
StandardError=journal+console
IgnoreSIGPIPE=no

[Install]
WantedBy=multi-user.target
END

# Without a firewall or a bridge, Docker needs no more modules. Its engines use the host's network.
write /etc/docker/daemon.json <<'END'
{"bridge": "none", "iptables": false, "ip6tables": false}
END

# pasta copies the interface that has the default route, and user Quadlets wait for
# network-online.target, which nothing else here would pull in.
write /etc/systemd/system/dummy-network.service <<'END'
[Unit]
Description=A default route that leads nowhere
Wants=network-online.target
Before=network-online.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=ip link add lan0 up type dummy
ExecStart=ip address add 192.0.2.2/24 dev lan0
ExecStart=ip route add default via 192.0.2.1

[Install]
WantedBy=multi-user.target
END

# What is masked would only compete with the tests for an emulated CPU.
inside "$tree" sh -eu <<'END'
useradd --create-home --uid 1000 tts
useradd --create-home --uid 1001 --groups render other
systemctl enable runner.service dummy-network.service
systemctl disable docker.service docker.socket containerd.service
systemctl set-default multi-user.target
systemctl mask timers.target getty.target modprobe@.service netavark-dhcp-proxy.service \
	dev-hugepages.mount sys-kernel-debug.mount sys-kernel-tracing.mount sys-kernel-config.mount \
	sys-fs-fuse-connections.mount systemd-modules-load.service systemd-random-seed.service \
	systemd-remount-fs.service systemd-udev-load-credentials.service
rm -r /srv/image /srv/initrd /var/lib/apt/lists/*
END

# A runtime's storage is best written by the runtime that will read it, so the disk is booted once.
# That also takes systemd's first-boot work out of every test.
write /srv/import.sh <<'END'
podman import --change 'ENTRYPOINT ["/bin/engine"]' /srv/engine.tar localhost/engine
END
write /etc/systemd/system/provision.service <<'END'
[Unit]
Wants=dbus.service systemd-logind.service user@1000.service docker.service
After=user@1000.service docker.service
SuccessAction=poweroff
FailureAction=poweroff

[Service]
Type=oneshot
StandardOutput=journal+console
ExecStart=sh /srv/import.sh
ExecStart=setpriv --reuid=tts --regid=tts --init-groups \
	env HOME=/home/tts XDG_RUNTIME_DIR=/run/user/1000 sh /srv/import.sh
ExecStart=docker import --change 'ENTRYPOINT ["/bin/engine"]' /srv/engine.tar localhost/engine
ExecStart=echo images imported
END

mke2fs -q -t ext4 -E lazy_itable_init=0 -d "$tree" "$DEST/disk.img" 4G
rm -rf --one-file-system "$tree"

(
	cd "$DEST" || exit
	options='console=ttyS0 rw quiet mitigations=off panic=-1 no_timer_check'
	timeout --foreground 1800 qemu-system-x86_64 -nodefaults -display none -no-reboot \
		-accel tcg -machine q35 -cpu max -smp 2 -m 2048 -serial file:console.log \
		-drive file=disk.img,format=raw,if=virtio,cache=unsafe \
		-kernel vmlinuz -initrd initrd \
		-append "$options systemd.unit=provision.service"
	cat console.log
	grep -q 'images imported' console.log
)
