# shellcheck shell=sh
# A newer Docker Compose than Debian's.
conda_install docker-compose=5.5.1
