/* Looks at what is running: the state of a service, its processes and its log. */
#pragma once

#include "probes/proc/process-tree.h"
#include "src/services/find.h"

/* `account` is as account_describe() gives it, or NULL for the system's manager. */

/* Takes each unit's state from its cgroup and the census, which needs no other program. */
void instances_glance(const struct services *services, const json_t *account);

/* Asks systemd for each unit's state, which also tells how it ended. */
void instances_ask_manager(const struct services *services, const json_t *account, double timeout);

/*
 * Finds the state of one service from its cgroup and its runtime. A unit that has just been started
 * gets `patience` seconds to make its container.
 */
void instance_observe(struct service *service, double timeout, double patience);

/* Lists the files of a service that were changed after `since`, in seconds since the epoch. */
void instance_note_changed_files(struct service *service, int64_t since);

/* The processes of a service whose state is known. */
struct process_tree instance_process_tree(const struct service *service);

/* Looks at the processes of each service that runs, and at what they hold. */
void instances_observe_processes(const struct services *services);

/* Adds each speech engine that holds a device and belongs to none of the services. */
void instances_add_strays(struct services *services);

/* Reads the log of each service that is not stopped. */
void instances_read_logs(const struct services *services, double timeout);
