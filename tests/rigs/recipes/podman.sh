# shellcheck shell=sh
# A Podman that runs on the host, and a newer Quadlet generator than Debian's.
conda_install podman=5.8.2 crun
