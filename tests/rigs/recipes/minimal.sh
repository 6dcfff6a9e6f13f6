# shellcheck shell=sh
# Bare Debian 13: a host on which nothing has been installed yet.
bootstrap trixie
