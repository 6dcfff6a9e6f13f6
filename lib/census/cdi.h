/* Container Device Interface (CDI) constants shared by the CDI probe and the rules. */
#pragma once

/* Podman's default directories for CDI specs. The later directory takes precedence. */
#define CDI_DIRECTORIES "/etc/cdi /var/run/cdi"

#define CDI_REFRESH_SETTINGS "/etc/nvidia-container-toolkit/nvidia-cdi-refresh.env"

/* Hook in NVIDIA's CDI specs that makes a container load its own CUDA compat library. */
#define CDI_COMPAT_HOOK "enable-cuda-compat"
