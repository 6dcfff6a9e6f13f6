/*
 * A plain systemd service, which runs the engine itself or by "docker run" or "podman run".
 *
 *   parsed  a unit as in lib/formats/unit.h, with {format, runtime, owner}, and:
 *           account   {uid, gid, groups[]} of its User=, where that could be looked up
 */
#pragma once

#include "rules/container/format.h"

#define NVIDIA_CLASS "char-nvidia*"
#define STATE_DIRECTORY "/var/lib/"

/* Takes the value of DeviceAllow=. */
void service_allow_device(struct container *container, struct setting allowed);

struct container *service_container(const json_t *unit, const struct host *host);
