#pragma once

#include "lib/json.h"

/*
 * A new object of the variables that systemd's configuration gives to the services of an account,
 * or with NULL to the system's. A value that cannot be worked out is false. What was set with
 * `systemctl set-environment` is in no file, and so is missing.
 */
json_t *manager_environment(const char *user);

/* The account's $XDG_CONFIG_HOME in such an environment, or its default. */
const char *environment_config_home(const json_t *environment);

/* Sets a variable from "NAME=value". */
void environment_assign(json_t *environment, const char *assignment);

/* Sets the variables of a file as EnvironmentFile= reads it. False if it cannot be read. */
bool environment_read_file(json_t *environment, const char *path);
