/*
 * Reads and writes systemd service files, which run the engine either directly or with "docker run"
 * or "podman run". The parsed form is a unit (see lib/formats/unit.h) with these extra members:
 *
 *   format, runtime, owner
 *   account  {uid, gid, groups[]} of the account in User=, if it could be looked up
 */
#pragma once

#include "rules/container/format.h"

#define NVIDIA_CLASS "char-nvidia*"
#define STATE_DIRECTORY "/var/lib/"

/* Parses a value of DeviceAllow= and adds its device mappings to the container. */
void service_allow_device(struct container *container, struct setting allowed);

struct container *service_container(const json_t *unit, const struct host *host);
