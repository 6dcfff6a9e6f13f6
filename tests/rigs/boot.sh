#!/bin/sh
# Usage: boot.sh TREE STATE CGROUP [SHARED]
#
# Boots the systemd in TREE in private namespaces, in the cgroup v2 directory CGROUP, and ends when
# it powers off. TREE stays as it is: what the system writes goes to STATE, and is there at the
# next boot. Its one network interface is 192.0.2.2, whose default route leads nowhere.
# The directory SHARED is there as /srv/shared, read-only.
set -eu

if [ $$ != 1 ]; then
	echo $$ >"$3/cgroup.procs"
	exec unshare --pid --fork --kill-child --mount --net --uts --ipc --cgroup "$0" "$@"
fi

tree=$1
cd "$2"
mkdir -p root upper work
mount -t overlay -o "lowerdir=$tree,upperdir=upper,workdir=work" overlay root

# Container storage uses overlayfs, which cannot be stacked on the root overlay.
for directory in home var/lib/containers var/lib/docker; do
	[ -d "${directory##*/}" ] || cp -a "$tree/$directory" .
	mount --bind "${directory##*/}" "root/$directory"
done
[ $# -lt 4 ] || mount --mkdir --bind -o ro "$4" root/srv/shared
cd root

# Make /proc/sys read-only, except for the network settings, which are private to these namespaces.
mount -t proc proc proc
mount --bind proc/sys/net proc/sys/net
mount --rbind proc/sys proc/sys
mount -o remount,bind,ro proc/sys
# The kernel lets a rootless container mount /proc only if an unobscured /proc mount exists.
mount -t tmpfs -o mode=700 tmpfs .proc
mkdir .proc/whole
mount -t proc proc .proc/whole
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs run

mount -t tmpfs -o mode=755 tmpfs dev
mkdir dev/net dev/pts
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
ln -s pts/ptmx dev/ptmx
while read -r name major minor; do
	mknod -m 666 "dev/$name" c "$major" "$minor"
done <<'END'
null 1 3
zero 1 5
full 1 7
random 1 8
urandom 1 9
tty 5 0
net/tun 10 200
END

pivot_root . mnt
cd /
export PATH=/usr/sbin:/usr/bin
hash -r
umount --lazy /mnt
mount --make-rshared /

# Rootless Podman copies the interface that has the default route. Both ends of this veth pair stay
# inside the machine.
ip link add lan0 up type veth peer name nowhere0
ip link set nowhere0 up
ip address add 192.0.2.2/24 dev lan0
ip route add default via 192.0.2.1

exec setpriv --bounding-set -sys_module,-sys_rawio,-sys_time,-syslog,-wake_alarm \
	env -i container=rig /sbin/init
