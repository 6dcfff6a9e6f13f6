# shellcheck shell=sh
# A registry server and both of the clients that --remote can use. Debian's server is unpacked and
# not installed, because its package would start it as a service.
conda_install skopeo=1.22.0 docker-cli=29.5.2 docker-buildx=0.34.1
mkdir -p "$DEST/apt/partial"
cd "$DEST/apt" || exit
# With package lists of its own, this neither needs nor changes those of the host.
set -- -q -o Dir::State::Lists="$DEST/apt" -o Dir::Cache="$DEST/apt" -o Acquire::Retries=3
apt-get "$@" update || true
apt-get "$@" download docker-registry
dpkg-deb --extract docker-registry_*.deb "$DEST/server"
cd "$DEST" || exit
rm -r apt
