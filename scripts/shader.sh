#!/bin/sh
# Usage: shader.sh GLSLANG NAME.comp OUTPUT.c
#
# Compiles a shader into C that defines NAME_shader[] and NAME_shader_size.
set -eu

name=$(basename "$2" .comp)_shader
# Subgroup operations need SPIR-V 1.3. The other shaders also run on a Vulkan 1.0 device.
target=vulkan1.0
! grep -q subgroup "$2" || target=vulkan1.1
"$1" --quiet -V --target-env $target -x -o "$3.words" "$2"
cat >"$3" <<END
#include <stddef.h>
#include <stdint.h>
const uint32_t ${name}[] = {
$(cat "$3.words")
};
const size_t ${name}_size = sizeof($name);
END
rm "$3.words"
