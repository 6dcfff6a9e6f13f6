# The tests: see docs/testing.md. PYTEST_ARGS goes to pytest.

SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED_BUILD = BUILD=$(BUILD)/sanitized SANITIZE='$(SANITIZERS)' CFLAGS='-O1 -g'
RIGS := $(basename $(notdir $(wildcard tests/rigs/recipes/*.sh)))
# Many tests wait for a timeout or a daemon, so one extra worker is needed to keep the cores busy.
# Tests that share a machine have the same xdist_group, so that one worker runs them all.
PYTEST = TTS_BUILD=$(abspath $(BUILD)) tests/as-root.sh $(PYTHON) -m pytest \
	-n $$(($$(nproc) + 1)) --dist loadgroup
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/lib/*.c))
# These programs print a parsed file as JSON, for tests that compare our parser with another one.
DUMPERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/lib/formats/*.c))
UNIT_OBJECTS = $(filter-out $(BUILD)/src/% $(BUILD)/probes/%,$(OBJECTS))
MOCKS := $(patsubst tests/%.c,$(BUILD)/%.so,$(filter-out %/enter.c,$(wildcard tests/mocks/*.c)))

test: test-unit
	$(call step,TEST,tests)$(PYTEST) --ignore tests/vm tests $(PYTEST_ARGS)

test-vm: test-programs
	$(call step,TEST,tests/vm)$(PYTEST) tests/vm $(PYTEST_ARGS)

# Runs the pytest parts of test and test-vm together, so that no core idles while the last VM test
# finishes.
test-pytest: test-programs
	$(call step,TEST,tests)$(PYTEST) tests $(PYTEST_ARGS)

test-unit: test-programs
	@$(MAKE) --no-print-directory $(JOBS) $(SANITIZED_BUILD) run-unit-tests

example: test-programs
	$(call step,GEN,examples/reference-host.json)cd tests && TTS_BUILD=$(abspath $(BUILD)) \
		./as-root.sh $(PYTHON) -m hosts.example >$(abspath $(BUILD))/example.json
	$(Q)mv $(BUILD)/example.json examples/reference-host.json

rigs:
	@$(MAKE) --no-print-directory $(JOBS) $(RIGS:%=rig-%)

$(RIGS:%=rig-%): rig-%:
	$(Q)tests/rigs/build.sh $*

test-programs:
	@$(MAKE) --no-print-directory $(JOBS) all mocks sanitized

sanitized:
	@$(MAKE) --no-print-directory $(SANITIZED_BUILD) all dumpers

dumpers: $(DUMPERS)

run-unit-tests: $(UNIT_TESTS)
	$(call step,TEST,tests/lib)set -e; for program in $(UNIT_TESTS); do $$program; done

$(UNIT_TESTS) $(DUMPERS): %: %.o $(UNIT_OBJECTS)
	$(call step,LD,$@)$(CC) $(ALL_CFLAGS) $(SANITIZE) $(ALL_LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

mocks: $(MOCKS) $(BUILD)/mocks/enter

# The functions of a mock have no prototypes here: the code that loads the mock declares them.
$(BUILD)/mocks/%.so: tests/mocks/%.c tests/mocks/mock.h
	@mkdir -p $(@D)
	$(call step,CCLD,$@)$(CC) $(ALL_CPPFLAGS) -std=gnu11 $(WARNINGS) -Wno-missing-prototypes \
		-O1 -fPIC -shared -o $@ $< -ljansson

$(BUILD)/mocks/enter: tests/mocks/enter.c
	@mkdir -p $(@D)
	$(call step,CCLD,$@)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $<

.PHONY: test test-vm test-pytest test-unit example rigs $(RIGS:%=rig-%) test-programs sanitized \
	dumpers run-unit-tests mocks
-include $(UNIT_TESTS:=.d) $(DUMPERS:=.d)
