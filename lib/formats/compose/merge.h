/* How Compose lays one file, or one service, over another. Nodes are as in lib/formats/yaml.h. */
#pragma once

#include "lib/json.h"

/*
 * A new service in which whatever may be written in two ways is written in one:
 *   environment, labels, annotations, build.args   maps; a name alone is looked up in `variables`
 *   build, extends                                 maps
 *   env_file                                       a list of maps
 *   volumes, devices                               lists of maps; one that was a string has "short"
 */
json_t *compose_normalize(const json_t *service, const json_t *variables);

/* A new node: `over` merged into `base`, which may be NULL. `key` is what both are the value of. */
json_t *compose_merge(const json_t *base, const json_t *over, const char *key);

/* A new copy without the tags !reset and !override, and without what the first of them drops. */
json_t *compose_settle(const json_t *node);

/* The path that a node names, which is relative to the directory of the node's own file. */
const char *compose_path(const json_t *node, const char *home);
