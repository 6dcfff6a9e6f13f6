/*
 * Pooled objects, JSON trees and lists. Like the pooled strings of util.h, they live until exit or
 * pool_release(), and callers do not free them.
 */
#pragma once

#include "lib/json.h"

/* Transfers the caller's reference to the pool and returns the tree. Accepts NULL. */
json_t *pool_json(json_t *tree);

/* Returns a pooled copy of `s`, or NULL if `s` is NULL. */
const char *pool_string(const char *s);

void *pool_copy(const void *object, size_t size) __attribute__((returns_nonnull));

/* Allocates and initializes a pooled struct: POOL_NEW(struct port, .address = "::1"). */
#define POOL_NEW(type, ...) ((type *)pool_copy(&(type){ __VA_ARGS__ }, sizeof(type)))

/* A growable list of pointers. All zeros is an empty list. Growing never moves the objects. */
#define LIST(type)            \
	struct {              \
		type **items; \
		size_t n;     \
	}

#define LIST_APPEND(list, item)                                   \
	do {                                                      \
		(list).items = list_grow((list).items, (list).n); \
		(list).items[(list).n] = (item);                  \
		(list).n++;                                       \
	} while (0)

#define LIST_FIRST(list) ((list).n > 0 ? (list).items[0] : NULL)

#define FOREACH_ITEM(item, list)                                        \
	for (__typeof__(*(list).items) *item##_at = (list).items, item; \
	     item##_at && (item = *item##_at); item##_at++)

/* Returns an array with the same `n` pointers and room for one more plus a terminating NULL. */
void *list_grow(void *items, size_t n) __attribute__((returns_nonnull));
