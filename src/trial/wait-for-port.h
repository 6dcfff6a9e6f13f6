/* Waits for a copy to listen, and finds out where. */
#pragma once

#include "src/trial/copy.h"

/*
 * Returns the next listener that is not among the ports in `tried`, as in probes/proc/sockets.h.
 * Returns NULL once the copy has ended, the deadline has passed, or it is idle with no other.
 */
const json_t *await_listener(struct side_copy *side, const json_t *tried, double deadline);

/* The URL at which the host reaches a listener; NULL if its port is not published. */
const char *listener_url(const struct side_copy *side, const json_t *listener);

/* Moves this process into the copy's own network namespace, if it has one, and back. */
void enter_network_of(const struct side_copy *side);
void leave_network(void);
