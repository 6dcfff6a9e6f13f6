# shellcheck shell=sh
# Debian 13 with a Prometheus server and node_exporter.
base=minimal
build "$base"
copy_base "$DEST"
apt_install "$DEST" prometheus prometheus-node-exporter
