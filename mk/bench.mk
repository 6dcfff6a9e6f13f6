# The benchmark: see docs/performance.md. BENCH_ARGS goes to bench/bench.py.

BENCH_PROGRAMS = $(BUILD)/bench/floor $(BUILD)/bench/measure
KIT = $(BUILD)/bench-kit

bench: all mocks $(BENCH_PROGRAMS)
	tests/as-root.sh $(PYTHON) bench/bench.py --build $(BUILD) $(BENCH_ARGS)

# For a host with no compiler and none of the libraries. It keeps to its own libc.
bench-kit: all $(BENCH_PROGRAMS)
	rm -rf $(KIT)
	install -Dt $(KIT)/bench bench/*.py $(BENCH_PROGRAMS)
	install -Dt $(KIT)/bin "$$(command -v vulkaninfo)" "$$(command -v lspci)"
	install -t $(KIT) $(BUILD)/tts-preflight $(BUILD)/tts-preflight-vulkan
	ldd $(KIT)/tts-preflight $(KIT)/bench/floor $(KIT)/bin/* | \
		awk '$$2 == "=>" && $$1 !~ /^lib(c|m|dl|rt|pthread)[.]so/ { print $$3 }' | sort -u | \
		xargs install -Dt $(KIT)/carried-lib

$(BUILD)/bench/floor: BENCH_LIBS = -lvulkan
$(BENCH_PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $< $(BENCH_LIBS)

.PHONY: bench bench-kit
