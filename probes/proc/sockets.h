/* Whether ports are free, from the kernel's tables. No port is bound, and nothing is sent. */
#pragma once

#include "lib/json.h"

/*
 * `address` is NULL for all, and an IPv6 one is in brackets. Returns a new object with:
 *   listeners[]        {port, uid}, and {process} as in process.h where its open files can be read
 *   address_absent     no interface has that address
 *   first_unprivileged the lowest port that an ordinary account may bind
 *   error              why the listeners are unknown
 */
json_t *socket_observe(const char *address, int64_t first, int64_t last, const char *protocol);

/*
 * A new array of {port, address, loopback} for the TCP ports on which the network namespace of the
 * first pid listens. `address` is one to connect to. "own" says whether one of the pids has the
 * socket, and is absent where their open files cannot be read.
 */
json_t *sockets_listening(const json_t *pids);

/* A port on the loopback interface that is free now, or UNKNOWN. */
int64_t socket_free_port(void);
