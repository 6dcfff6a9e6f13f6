#!/bin/sh
# Stands in for ssh, for Ansible: runs the last argument in the machine whose PID 1 is $RIG_INIT.
for command; do :; done
exec nsenter --all --target "$RIG_INIT" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root \
	LANG=C.UTF-8 sh -c "$command"
