# shellcheck shell=sh
# A real ggml program. Despite its name, this build has the Vulkan backend.
conda_install 'llama.cpp=9222=cpu_mkl*'
