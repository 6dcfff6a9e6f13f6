/* Waits for the temporary copy of a service to listen, and finds its address and port. */
#pragma once

#include "src/trial/copy.h"

/*
 * Waits for a listening socket whose port is not in `tried`, and returns it in the format of
 * probes/proc/sockets.h. Returns NULL if the copy exits, the deadline passes, or the copy goes idle
 * after all of its ports have been tried.
 */
const json_t *await_listener(struct side_copy *side, const json_t *tried, double deadline);

/* Returns the URL at which the host reaches the socket, or NULL if its port is not published. */
const char *listener_url(const struct side_copy *side, const json_t *listener);

/* Move this process into the copy's private network namespace, if it has one, and back out. */
void enter_network_of(const struct side_copy *side);
void leave_network(void);
