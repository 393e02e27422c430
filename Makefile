# make && sudo make install    build and install; PG_CONFIG picks the server, DESTDIR a staging root
# make demo, test, bench, lint  see docs/development.md
# WERROR=1                      make compiler warnings errors

EXTENSION = eql
MODULE_big = eql
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" eql.control)

PG_CONFIG ?= pg_config
export PG_CONFIG
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
PG_MAJOR := $(shell $(PG_CONFIG) --version 2>/dev/null | sed 's/[^0-9]*\([0-9]*\).*/\1/')

SOURCES := $(sort $(shell find src -name '*.c'))
CORE_SOURCES := $(filter-out src/pg/%,$(SOURCES))
SQL_PARTS := $(sort $(wildcard src/sql/*.sql))

OBJDIR = build/pg$(PG_MAJOR)
OBJS = $(SOURCES:%.c=$(OBJDIR)/%.o)
DATA = $(wildcard sql/eql--*.sql)
DATA_built = build/eql--$(EXTVERSION).sql
EXTRA_CLEAN = build

# For every build of the sources. Fused multiply-add would make results depend on the processor.
EQL_CFLAGS = -std=gnu23 -ffp-contract=off -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare \
	-Wno-missing-field-initializers -Wno-declaration-after-statement $(if $(WERROR),-Werror)
EQL_LIBS = -lpcre2-8 -lm

PG_CPPFLAGS = -Isrc -idirafter build/include
PG_CFLAGS = $(EQL_CFLAGS) -O3 -fvisibility=hidden
SHLIB_LINK = $(EQL_LIBS)
NO_INSTALLCHECK = 1
override with_llvm = no

ifdef PGXS
include $(PGXS)
else
all install:
	$(error cannot find PGXS with "$(PG_CONFIG)": install PostgreSQL's server development files, or set PG_CONFIG)
endif

# conda's PostgreSQL records a compiler, a warning and a header that only its own build machine had.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = gcc
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
endif
build/include/xlocale.h:
	@mkdir -p $(@D)
	@echo '#include <locale.h>' >$@

# $(call compile,COMMAND) makes $@ from $<, and notes the headers that it read.
CCACHE := $(shell command -v ccache)
define compile
@mkdir -p $(@D)
@echo '  CC $@'
@$(CCACHE) $(1) '-fdebug-prefix-map=$(CURDIR)=.' -MMD -MP -c -o $@ $<
endef

# Changes with the compiler.
build/compiler: FORCE
	@[ "$$($(CC) -dumpversion | cut -d. -f1)" -ge 16 ] || { echo 'eql needs GCC 16 or later; set CC' >&2 && false; }
	@mkdir -p $(@D)
	@$(CC) --version | cmp -s - $@ || $(CC) --version >$@

$(OBJDIR)/%.o: %.c build/compiler | build/include/xlocale.h
	$(call compile,$(CC) $(CFLAGS) $(CPPFLAGS))

# Changes with the server version or the set of files, which no file's own date would show.
build/inputs: FORCE
	@mkdir -p $(@D)
	@echo $(OBJS) $(SQL_PARTS) | cmp -s - $@ || echo $(OBJS) $(SQL_PARTS) >$@

$(shlib): build/inputs

$(DATA_built): $(SQL_PARTS) build/inputs
	cat $(SQL_PARTS) >$@

.PHONY: FORCE
-include $(shell find build -name '*.d' 2>/dev/null)
-include test/test.mk
