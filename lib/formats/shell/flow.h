/*
 * Tracks the control flow of a shell script to determine which commands run. A test is evaluated if
 * all its words are known. Other commands are assumed to succeed, since the build fails otherwise.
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
	bool unfinished; /* True after && or ||, where a newline does not end the list. */
};

/* A "for" loop over known words. The script parser reads the body once per word. */
struct flow_loop {
	const char *variable;
	const json_t *words;
	const char *body; /* start of the loop body in the script; `line` is its line number */
	int64_t line;
	size_t rounds; /* number of iterations started */
};

/* The script itself, or an open "if", "case", loop or group. */
struct flow_block {
	enum truth entered; /* Whether the block as a whole runs. */
	enum truth branch;  /* Whether the current branch runs, provided that the block does. */
	enum truth taken;   /* Whether an earlier branch has run. */
	bool in_condition, in_pattern, is_loop;
	const char *subject; /* The word that a "case" matches, or NULL if it is unknown. */
	struct flow_list list;
	struct flow_loop loop;
};

struct flow {
	struct flow_block blocks[FLOW_DEPTH_MAX];
	size_t depth;
	/*
	 * True if the flow could not be followed, as with too deep nesting. Every later command is
	 * then uncertain.
	 */
	bool lost;
};

struct flow flow_begin(void);

/* Returns the loop state of the innermost block. It is all zeros until the parser sets it. */
struct flow_loop *flow_loop(struct flow *flow);

/* True if the next command is inside a loop over known words. */
bool flow_in_loop(const struct flow *flow);

/* Starts the next iteration of the innermost loop and returns its word, or NULL if none is left. */
const json_t *flow_next_iteration(struct flow *flow);

/*
 * Advances the flow by one command, given its words (including keywords) and the operator that ends
 * it. Returns whether the command runs, which is TRUTH_NO for the patterns of a "case".
 */
enum truth flow_next(struct flow *flow, const json_t *words, const char *separator);
