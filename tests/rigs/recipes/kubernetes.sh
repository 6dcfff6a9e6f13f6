# shellcheck shell=sh
# A Kubernetes API server, with the store that it needs.
conda_install kubernetes-server etcd
