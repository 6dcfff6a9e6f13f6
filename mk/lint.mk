# `make lint` and `make typecheck` check the source and build nothing. Both can use -j.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
# How many states the static analyzer explores per function. It visits unexplored code first, so its
# default of 225000 mostly adds more paths through the same lines, and takes seven times as long.
ANALYZER_NODES ?= 20000

LINTED := $(shell find . -path ./$(BUILD) -prune -o -type f \
	\( -name '*.[ch]' -o -name '*.sh' \) -not -path './quadlet-templates/*' -printf '%P\n')
LINTED_C := $(filter %.c,$(LINTED))

STRICT_WARNINGS = $(WARNINGS) -Werror -Wconversion -Wcast-align -Wdouble-promotion \
	-Wimplicit-fallthrough -Wold-style-definition -Wredundant-decls
STRICT_gcc = -Wduplicated-cond -Wduplicated-branches -Wlogical-op
STRICT_clang = -Wconditional-uninitialized -Wmissing-variable-declarations -Wunreachable-code

lint: lint-format lint-shell lint-python typecheck $(LINTED_C:%=tidy/%)

lint-format:
	$(call step,CHECK,clang-format)$(CLANG_FORMAT) --dry-run --Werror $(filter %.c %.h,$(LINTED))

lint-shell:
	$(call step,CHECK,shellcheck)shellcheck .ci/run $(filter %.sh,$(LINTED))

lint-python:
	$(call step,CHECK,flake8)$(PYTHON) -m flake8

# `make tidy/lib/json.c` checks one file.
$(LINTED_C:%=tidy/%): tidy/%:
	$(call step,TIDY,$*)$(CLANG_TIDY) --quiet $* -- $(ALL_CPPFLAGS) \
		-std=gnu11 -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

typecheck: typecheck-gcc typecheck-clang typecheck-python

typecheck-python:
	$(call step,CHECK,mypy)$(PYTHON) -m mypy --strict --ignore-missing-imports \
		--cache-dir $(BUILD)/mypy $(wildcard probes/helper/*.py scripts/*.py)
	$(call step,CHECK,bench)$(PYTHON) -m mypy --disallow-untyped-defs \
		--ignore-missing-imports --cache-dir $(BUILD)/mypy bench

typecheck-gcc typecheck-clang: typecheck-%:
	$(call step,CHECK,$*)$* $(ALL_CPPFLAGS) -std=gnu11 $(STRICT_WARNINGS) $(STRICT_$*) \
		-fsyntax-only $(SOURCES) $(HELPER_SOURCES)

format:
	$(call step,FORMAT,*.c *.h)$(CLANG_FORMAT) -i $(filter %.c %.h,$(LINTED))

.PHONY: lint lint-format lint-shell lint-python $(LINTED_C:%=tidy/%) typecheck typecheck-gcc \
	typecheck-clang typecheck-python format
