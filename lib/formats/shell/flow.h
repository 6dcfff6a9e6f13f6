/*
 * The control flow of a shell script: which of its commands run. A test is decided if all its words
 * are known. Other commands are assumed to succeed, since a build stops otherwise.
 */
#pragma once

#include "lib/json.h"
#include "lib/truth.h"

#define FLOW_DEPTH_MAX 16

/* The state of a list such as "a && b || c". */
struct flow_list {
	enum truth runs;      /* Whether the list reaches its current command. */
	enum truth succeeded; /* The exit status of the list so far. */
	char joiner;	      /* '&' or '|' if the current command follows && or ||; else '\0'. */
	bool has_test;
	bool unfinished; /* The last operator needs another command, so a newline ends nothing. */
};

/* A "for" loop whose words are known. The reader of the script goes through it once for each. */
struct flow_loop {
	const char *variable;
	const json_t *words;
	const char *body; /* Where each round starts in the script, and on which line. */
	int64_t line;
	size_t rounds; /* How many have begun. */
};

/* The script itself, or an open "if", "case", loop or group. */
struct flow_block {
	enum truth entered; /* Whether the block as a whole runs. */
	enum truth branch;  /* Whether its current branch runs, given that the block does. */
	enum truth taken;   /* Whether an earlier branch has run. */
	bool in_condition, in_pattern, is_loop;
	const char *subject; /* The word that a "case" matches, or NULL if it is unknown. */
	struct flow_list list;
	struct flow_loop loop;
};

struct flow {
	struct flow_block blocks[FLOW_DEPTH_MAX];
	size_t depth;
	bool lost; /* The nesting was too deep to follow, so nothing after it is certain. */
};

struct flow flow_begin(void);

/* The loop of the innermost block. Its members are NULL until the reader sets them. */
struct flow_loop *flow_loop(struct flow *flow);

/* Whether the next command is inside a loop over known words. */
bool flow_in_loop(const struct flow *flow);

/* Begins a round of that loop, and returns its word; NULL if no round is left. */
const json_t *flow_next_round(struct flow *flow);

/*
 * Takes the words of the next command, keywords included, and the operator that ends it. Returns
 * whether the command runs. The patterns of a "case" never do.
 */
enum truth flow_next(struct flow *flow, const json_t *words, const char *separator);
