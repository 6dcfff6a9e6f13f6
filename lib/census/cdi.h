/* Places that both the probe of CDI specs and the rules about them know. */
#pragma once

/* Where Podman looks unless it is told otherwise. The later one wins. */
#define CDI_DIRECTORIES "/etc/cdi /var/run/cdi"

#define CDI_REFRESH_SETTINGS "/etc/nvidia-container-toolkit/nvidia-cdi-refresh.env"
