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
    container: postgres:${{ matrix.postgres }}-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: test/scripts/setup clients
      - run: make test
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ matrix.postgres }}
          path: build/log

  lint-and-packages:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: make lint
      - run: make check-packages

  docker:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: docker build -f test/packaging/Dockerfile -t eql .
      - run: |
          docker run -d --name eql -e POSTGRES_HOST_AUTH_METHOD=trust eql
          timeout 60 sh -c 'until docker exec eql pg_isready -h 127.0.0.1; do sleep 1; done'
          docker exec eql psql -U postgres -v ON_ERROR_STOP=1 -c 'CREATE EXTENSION eql' -c 'SELECT eql_sync()'
