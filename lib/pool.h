/* Objects, JSON trees and lists that last as long as the process, as the strings of util.h do. */
#pragma once

#include "lib/json.h"

/* Takes over the reference, and returns the tree. NULL stays NULL. */
json_t *pool_json(json_t *tree);

/* A copy that outlives the tree or buffer that `s` is part of. NULL stays NULL. */
const char *pool_string(const char *s);

void *pool_copy(const void *object, size_t size) __attribute__((returns_nonnull));

/* A pooled copy of a struct: POOL_NEW(struct port, .address = "::1"). */
#define POOL_NEW(type, ...) ((type *)pool_copy(&(type){ __VA_ARGS__ }, sizeof(type)))

/* A list of pointers. It starts out as all zeros, and its items never move. */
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

/* Returns an array with the same `n` pointers, and room for another and a closing NULL. */
void *list_grow(void *items, size_t n) __attribute__((returns_nonnull));
