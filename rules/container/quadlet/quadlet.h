/* Reads and writes Quadlet .container files. Other code uses these through quadlet_format. */
#pragma once

#include "rules/container/format.h"

/* Directory of an account's Quadlets, and of the files that are installed beside them. */
#define QUADLET_DIRECTORY "%E/containers/systemd/"

struct container *quadlet_container(const json_t *unit, const struct host *host);
json_t *quadlet_values(const struct container *container, const struct host *host);

/* True if quadlet_container() understands a key of [Container]. */
bool quadlet_key_is_read(const char *key);
