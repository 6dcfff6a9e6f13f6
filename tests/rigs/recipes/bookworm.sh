# shellcheck shell=sh
# Bare Debian 12, to import as a container image.
bootstrap bookworm
