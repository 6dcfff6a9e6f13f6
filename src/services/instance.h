/* Observes running services: their state, their processes and their logs. */
#pragma once

#include "probes/proc/process-tree.h"
#include "src/services/find.h"

/* In the functions below, `account` comes from account_describe(), or is NULL for system units. */

/* Reads each unit's state from its cgroup and the census, without running any program. */
void instances_read_cgroup_state(const struct services *services, const json_t *account);

/* Asks systemd for each unit's state, which includes how the unit last exited. */
void instances_ask_manager(const struct services *services, const json_t *account, double timeout);

/*
 * Reads the state of one service from its cgroup and its runtime. Waits up to `patience` seconds
 * for a unit that has just been started to create its container.
 */
void instance_observe(struct service *service, double timeout, double patience);

/*
 * Records in instance.changed the service's files that were modified after `since`, in seconds
 * since the epoch.
 */
void instance_note_changed_files(struct service *service, int64_t since);

/* Returns the processes of a service. The service's state must have been read already. */
struct process_tree instance_process_tree(const struct service *service);

/* Records the processes of each running service, and the devices and memory that they use. */
void instances_observe_processes(const struct services *services);

/* Adds a service for each speech engine process that uses a device but belongs to no service. */
void instances_add_unmanaged(struct services *services);

/* Reads the log of each service that is not stopped. */
void instances_read_logs(const struct services *services, double timeout);
