/* Finds the services of this host that have to do with speech or an accelerator. */
#pragma once

#include "rules/checks/status/service.h"

struct services {
	LIST(struct service) list;
	json_t *census;	  /* The first that was taken. */
	json_t *left_out; /* What could not be looked at, in words that follow "Not checked:". */
};

/* Each has its unit's and its container's state. All of it is pooled. */
struct services services_find(const struct request *request);
