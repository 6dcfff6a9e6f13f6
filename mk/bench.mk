# The benchmark: see docs/performance.md. BENCH_ARGS goes to bench/bench.py.

BENCH_PROGRAMS = $(BUILD)/bench/floor $(BUILD)/bench/measure
KIT = $(BUILD)/bench-kit

bench: all mocks $(BENCH_PROGRAMS) $(BUILD)/bench/listen
	$(call step,BENCH,$(BENCH_ARGS))tests/as-root.sh $(PYTHON) bench/bench.py --build $(BUILD) $(BENCH_ARGS)

# A self-contained copy of the benchmark, for a host with no compiler and none of the libraries. The
# host's own libc is still used.
bench-kit: all $(BENCH_PROGRAMS)
	$(call step,KIT,$(KIT))rm -rf $(KIT)
	$(call step,COPY,$(KIT)/bench)install -Dt $(KIT)/bench bench/*.py tests/models.py $(BENCH_PROGRAMS)
	$(call step,COPY,$(KIT)/bin)install -Dt $(KIT)/bin "$$(command -v vulkaninfo)" "$$(command -v lspci)"
	$(call step,COPY,$(KIT)/tts-preflight)install -t $(KIT) $(BUILD)/tts-preflight $(BUILD)/tts-preflight-vulkan
	$(call step,COPY,$(KIT)/carried-lib)ldd $(KIT)/tts-preflight $(KIT)/bench/floor $(KIT)/bin/* | \
		awk '$$2 == "=>" && $$1 !~ /^lib(c|m|dl|rt|pthread)[.]so/ { print $$3 }' | sort -u | \
		xargs install -Dt $(KIT)/carried-lib

$(BUILD)/bench/floor: BENCH_LIBS = -lvulkan
$(BENCH_PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(call step,CCLD,$@)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $< $(BENCH_LIBS)

# The speech corpus test also uses this program, to check its thousands of clips.
test-programs: $(BUILD)/bench/listen
$(BUILD)/bench/listen: $(BUILD)/bench/listen.o \
		$(addprefix $(BUILD)/rules/checks/verify/,clip.o word-errors.o number-words.o) \
		$(filter $(BUILD)/lib/% $(BUILD)/embedded-files.o,$(OBJECTS))
	$(call step,LD,$@)$(CC) $(ALL_CFLAGS) $(SANITIZE) $(ALL_LDFLAGS) -o $@ $^ $(LDLIBS)

.PHONY: bench bench-kit
-include $(BUILD)/bench/listen.d
