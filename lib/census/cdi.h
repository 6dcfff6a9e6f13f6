/* Places that both the probe of CDI specs and the rules about them know. */
#pragma once

/* Where Podman looks unless it is told otherwise. The later one wins. */
#define CDI_DIRECTORIES "/etc/cdi /var/run/cdi"

#define CDI_REFRESH_SETTINGS "/etc/nvidia-container-toolkit/nvidia-cdi-refresh.env"

/* The hook of NVIDIA's specs that makes a container load its own CUDA compat library. */
#define CDI_COMPAT_HOOK "enable-cuda-compat"
