# shellcheck shell=sh
# The real pip and uv, against which the reading of install commands is compared.
conda_install python=3.12 pip=26.2.1 uv=0.12.21
