# shellcheck shell=sh
# Debian 13 with a Vulkan build's packages and no others. A test holds this list against generate's.
packages='build-essential cmake git ca-certificates libvulkan-dev glslc spirv-headers'
copy_base "$DEST"
# shellcheck disable=SC2086 # a list of words
apt_install "$DEST" $packages
echo "$packages" >"$DEST/packages"
