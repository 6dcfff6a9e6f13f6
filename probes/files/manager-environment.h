/* Works out the environment variables that systemd passes to services. */
#pragma once

#include "lib/json.h"

/*
 * Returns a new object of the environment variables that systemd's configuration gives to the
 * services of `user`, or to system services if `user` is NULL. A value that cannot be determined is
 * JSON false. Values set with `systemctl set-environment` are missing, because they are in no file.
 */
json_t *manager_environment(const char *user);

/* Returns $XDG_CONFIG_HOME from `environment`, or its default, $HOME/.config. */
const char *environment_config_home(const json_t *environment);

/* Sets a variable in `environment` from "NAME=value". */
void environment_assign(json_t *environment, const char *assignment);

/*
 * Adds the environment variables in a file, parsed as for EnvironmentFile=. Returns false if the
 * file cannot be read.
 */
bool environment_read_file(json_t *environment, const char *path);
