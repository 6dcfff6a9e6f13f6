# libFuzzer targets, one for each file in tests/fuzz.
#
#   make test-fuzz                      all of them, briefly and from a fixed seed
#   make fuzz-gguf [FUZZ_SECONDS=600]   one at length; `make fuzz` runs each in turn
#
# An input that fails is saved in build/fuzz. Copied to tests/fuzz/seeds/TARGET, it is a test.

FUZZ_SECONDS = 600
FUZZ_RUNS = 10000
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZERS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%)
FUZZ_BUILD = BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
	SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link'

# $(call run-fuzzer,TARGET,CORPUS): libFuzzer writes new inputs only to the first directory, CORPUS.
run-fuzzer = mkdir -p $(2) && $(BUILD)/fuzz/tests/fuzz/$(1) $(2) tests/fuzz/seeds/$(1) \
	-max_len=4096 -timeout=60 -malloc_limit_mb=64 -artifact_prefix=$(BUILD)/fuzz/$(1)-

# A run of this target reads several files, and takes ten times as long as the others'.
test-fuzz-recipe: FUZZ_RUNS = 2000

test: test-fuzz
test-fuzz: $(FUZZ_TARGETS:%=test-fuzz-%)
fuzz: $(FUZZ_TARGETS:%=fuzz-%)

$(FUZZ_TARGETS:%=test-fuzz-%): test-fuzz-%: fuzzers
	@rm -rf $(BUILD)/fuzz/brief/$*
	$(call step,FUZZ,$*)$(call run-fuzzer,$*,$(BUILD)/fuzz/brief/$*) \
		-seed=1 -runs=$(FUZZ_RUNS) 2>$(BUILD)/fuzz/$*.log || { cat $(BUILD)/fuzz/$*.log; exit 1; }

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzers
	$(call step,FUZZ,$*)$(call run-fuzzer,$*,$(BUILD)/fuzz/corpus/$*) \
		-max_total_time=$(FUZZ_SECONDS)

fuzzers:
	@$(MAKE) --no-print-directory $(JOBS) $(FUZZ_BUILD) $(FUZZ_TARGETS:%=$(BUILD)/fuzz/tests/fuzz/%)

# Linking against an archive gives each fuzz target only the code that it calls.
$(BUILD)/fuzzed.a: $(filter-out $(BUILD)/src/% $(BUILD)/probes/%,$(OBJECTS))
	@rm -f $@
	$(call step,AR,$@)$(AR) qcs $@ $^

$(FUZZERS): %: %.o $(BUILD)/fuzzed.a
	$(call step,LD,$@)$(CC) $(ALL_CFLAGS) $(SANITIZE) -fsanitize=fuzzer $(ALL_LDFLAGS) \
		-o $@ $^ $(LDLIBS)

.PHONY: test-fuzz fuzz fuzzers $(FUZZ_TARGETS:%=test-fuzz-%) $(FUZZ_TARGETS:%=fuzz-%)
-include $(FUZZERS:=.d)
