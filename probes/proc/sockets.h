/*
 * Checks whether ports are in use, from the tables in /proc/net. The ports in question are never
 * bound, and nothing is sent.
 */
#pragma once

#include "lib/json.h"

/*
 * Finds the listeners on the ports `first` to `last`. `address` is NULL for all addresses, and an
 * IPv6 address is in brackets. Returns a new object with:
 *   listeners[]        {port, uid}, and {process} as in process.h where its open files can be read
 *   address_absent     no interface has that address
 *   first_unprivileged the lowest port that an ordinary account may bind
 *   error              why the listeners are unknown
 */
json_t *socket_observe(const char *address, int64_t first, int64_t last, const char *protocol);

/*
 * Returns a new array of {port, address, loopback} for the listening TCP ports in the first pid's
 * network namespace. `address` is an address to connect to. "own" says whether one of the pids
 * holds the socket, and is absent if their open files cannot be read.
 */
json_t *sockets_listening(const json_t *pids);

/* Returns a port on the loopback interface that is currently free, or UNKNOWN. */
int64_t socket_free_port(void);
