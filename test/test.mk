# Everything but the build itself. docs/development.md describes the targets.

JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
export JOBS

# These work on a bare machine: they install what is missing, and then a second make finds PGXS.
SELF_SETTING_GOALS = test torture fuzz demo lint bench dist deb check-packages
$(SELF_SETTING_GOALS):
	@test/scripts/setup $@
	@$(MAKE) -s $(if $(T),,-j$(JOBS)) run-$@

.PHONY: $(SELF_SETTING_GOALS) $(SELF_SETTING_GOALS:%=run-%) stage server server-stop cases \
	installcheck bench-alone clean-stage

# $(call chosen,FILES): those whose path holds a word of T, or all of them without T.
chosen = $(if $(T),$(sort $(foreach t,$(T),$(foreach f,$(1),$(if $(findstring $t,$f),$f)))),$(1))

# The core under sanitizers, with gcc for tests and with clang for fuzzing.

UNIT_TESTS = $(wildcard test/unit/test_*.c)
FUZZERS = $(wildcard test/fuzz/fuzz_*.c)
UNIT_SUPPORT = $(CORE_SOURCES) $(filter-out $(UNIT_TESTS),$(wildcard test/unit/*.c))
FUZZ_SUPPORT = $(UNIT_SUPPORT) $(filter-out $(FUZZERS) %/replay.c,$(wildcard test/fuzz/*.c))
SANITIZE = $(EQL_CFLAGS) -D_GNU_SOURCE -Isrc -Itest/unit -g -O1 -fno-omit-frame-pointer \
	-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZ_CC ?= clang-22
FUZZ_SECONDS ?= 600

.SECONDARY:

build/asan/%.o: %.c build/compiler
	$(call compile,$(CC) $(SANITIZE))

build/libfuzzer/%.o: %.c
	$(call compile,$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer-no-link)

build/unit/%: build/asan/test/unit/%.o $(UNIT_SUPPORT:%.c=build/asan/%.o)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ $(EQL_LIBS)

build/replay/%: build/asan/test/fuzz/%.o build/asan/test/fuzz/replay.o $(FUZZ_SUPPORT:%.c=build/asan/%.o)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ $(EQL_LIBS)

build/fuzz/%: build/libfuzzer/test/fuzz/%.o $(FUZZ_SUPPORT:%.c=build/libfuzzer/%.o)
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(EQL_LIBS)

run-fuzz: $(patsubst test/%.c,build/%,$(call chosen,$(FUZZERS)))
	@test/scripts/fuzz $(FUZZ_SECONDS) $^

# Tests, and servers that run the current build.

SQL_TESTS = $(filter-out $(DATA),$(wildcard sql/*.sql)) $(wildcard test/specs/*.spec)
SERVER_TESTS = $(call chosen,$(wildcard test/t/*.pl README.md docs/*.md) $(SQL_TESTS))

stage: all
	@+test/scripts/stage .

clean: clean-stage
clean-stage:
	@test/scripts/stage --remove

run-test: $(patsubst test/%.c,build/%,$(call chosen,$(UNIT_TESTS))) \
		$(patsubst test/fuzz/%.c,build/replay/%,$(call chosen,$(FUZZERS))) $(if $(SERVER_TESTS),stage)
	@test/scripts/run-tests $(if $(V),--verbose) $(SERVER_TESTS) $(call chosen,$(UNIT_TESTS) $(FUZZERS))

run-torture: stage
	@JOBS=1 test/scripts/run-tests --verbose $(call chosen,$(wildcard test/torture/*.pl))

# Against the installed extension, in the running server that the PG* variables name.
installcheck:
	@EQL_INSTALLED=1 JOBS=1 test/scripts/run-tests $(call chosen,$(SQL_TESTS))

server: stage
	@test/scripts/server start >build/server.env && cat build/server.env

server-stop:
	@test/scripts/server stop

CASES ?= ../shared/cases/*.jsonl
cases: stage
	@test/scripts/server run ../shared/tools/run-cases --only '$(T)' $(CASES_FLAGS) $(CASES)

# The benchmark. Its driver links the very objects that the extension does.

build/bench/engine: $(patsubst %.c,$(OBJDIR)/%.o,$(CORE_SOURCES) $(wildcard test/bench/*.c)) build/inputs
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) -o $@ $(filter %.o,$^) $(EQL_LIBS)

run-bench: build/bench/engine stage
	@build/venv/bin/python test/bench/bench.py $(BENCH_FLAGS) $(T)

bench-alone: build/bench/engine
	@test/scripts/setup bench-alone
	@build/venv/bin/python test/bench/bench.py --alone $(BENCH_FLAGS) $(T)

run-demo: stage
	@test/demo/run

run-lint: all
	@test/scripts/lint $(T) -- $(EQL_CFLAGS) $(CPPFLAGS) -Itest/unit

run-dist run-deb: run-%:
	@test/packaging/build $*

run-check-packages: run-dist run-deb
	@test/packaging/check
