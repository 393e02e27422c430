name: CI

on: [push, pull_request]

permissions:
  contents: read

env:
  WERROR: 1

jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        postgres: [15, 16, 17, 18]
    container: gcc:16-trixie
    env:
      PG_CONFIG: /usr/lib/postgresql/${{ matrix.postgres }}/bin/pg_config
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 25
      - run: |
          apt-get update && apt-get install -y postgresql-common
          /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          apt-get install -y postgresql-${{ matrix.postgres }} postgresql-server-dev-${{ matrix.postgres }}
      - run: test/scripts/setup clients
      - run: make test
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ matrix.postgres }}
          path: build/log

  lint-and-packages:
    runs-on: ubuntu-24.04
    container: gcc:16-trixie
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: git config --global --add safe.directory '*'
      - run: make lint
      - run: make check-packages

  docker:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: docker build -f test/packaging/Dockerfile -t eql .
      - run: |
          docker run -d --name eql -e POSTGRES_HOST_AUTH_METHOD=trust eql
          timeout 60 sh -c 'until docker exec eql pg_isready -h 127.0.0.1; do sleep 1; done'
          docker exec eql psql -U postgres -v ON_ERROR_STOP=1 -c 'CREATE EXTENSION eql' -c 'SELECT eql_sync()'
