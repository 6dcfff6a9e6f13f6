/* The subcommands. Each is defined in the file of the same name in this directory. */
#pragma once

#include "src/options.h"

extern const struct command check_command;
extern const struct command census_command;
extern const struct command generate_command;
extern const struct command verify_command;
extern const struct command try_command;
extern const struct command diff_command;
extern const struct command audit_command;
extern const struct command explain_command;
extern const struct command status_command;
extern const struct command fleet_command;
extern const struct command suggest_command;
extern const struct command overview_command; /* Runs when the program is given no arguments. */
