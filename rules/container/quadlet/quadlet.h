/* Quadlet's .container files. The rest of the program reaches these through quadlet_format. */
#pragma once

#include "rules/container/format.h"

/* Where systemd finds an account's units, and with them the files that are installed beside one. */
#define QUADLET_DIRECTORY "%E/containers/systemd/"

struct container *quadlet_container(const json_t *unit, const struct host *host);
json_t *quadlet_values(const struct container *container, const struct host *host);

/* Whether the reader knows a key of [Container]. */
bool quadlet_key_is_read(const char *key);
