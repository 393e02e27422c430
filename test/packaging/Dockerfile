# From the top of the checkout:
#   docker build -f test/packaging/Dockerfile --build-arg PG_MAJOR=17 -t eql .
ARG PG_MAJOR=18

# Debian's own compiler is too old, so it serves only to bring the assembler and the libraries.
FROM postgres:${PG_MAJOR}-trixie AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    gcc make libc6-dev libkrb5-dev libpcre2-dev libxxhash-dev "postgresql-server-dev-$PG_MAJOR"
COPY --from=gcc:16-trixie /usr/local /usr/local
WORKDIR /eql
COPY Makefile eql.control ./
COPY src src
COPY sql sql
RUN make -j"$(nproc)" && make install DESTDIR=/installed

# The base image has PCRE2's library already.
FROM postgres:${PG_MAJOR}-trixie
COPY --from=build /installed /
RUN echo "shared_preload_libraries = 'eql'" >>/usr/share/postgresql/postgresql.conf.sample
