# shellcheck shell=bash
# Shared by the scripts that run servers. They are started from the top of the checkout.
#
# The stage is a private copy of the PostgreSQL installation with the extension added. It lies
# outside the checkout, which the servers' user may not be able to read, and its path is short
# enough for a socket.

PG_CONFIG=${PG_CONFIG:-pg_config}
system_bindir=$("$PG_CONFIG" --bindir)
stage=${EQL_STAGE:-/tmp/eql-$(id -u)-$(echo "$PWD $system_bindir" | cksum | cut -d' ' -f1)}
bindir=$stage/install$system_bindir

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

extension_version() {
	sed -n "s/^default_version = '\(.*\)'/\1/p" eql.control
}

# Runs a command as the servers' user: the caller, or nobody in place of root, whom PostgreSQL refuses.
unprivileged() {
	if [ "$(id -u)" = 0 ]; then
		setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups \
			env HOME="$stage/run" TMPDIR="$stage/run" USER=nobody LOGNAME=nobody "$@"
	else
		"$@"
	fi
}

# Drops the settings that could lead a client to some other server.
forget_connection() {
	local name
	for name in $(compgen -e PG); do
		[[ $name = PG_* ]] || unset "$name"
	done
}

# control_server DATA ACTION. A session of its own keeps the terminal's Ctrl-C from the server.
control_server() {
	(cd / && unprivileged setsid -w "$bindir/pg_ctl" "$2" -s -m immediate -D "$1" -l "$1/server.log")
}

# start_server NAME [SETTING...]: a new cluster in $stage/run/NAME, which listens only on a socket
# in that private folder. Points the PG* variables and PATH at it.
start_server() {
	local data=$stage/run/$1
	shift
	forget_connection
	stop_server "${data##*/}"
	unprivileged cp -a "$stage/run/template" "$data"
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$data'" "port = 5432" \
		"shared_preload_libraries = 'eql'" "max_prepared_transactions = 10" \
		"max_worker_processes = 16" "fsync = off" "timezone = 'UTC'" "$@" |
		unprivileged tee -a "$data/postgresql.conf" >/dev/null
	control_server "$data" start || die "the server did not start: $(cat "$data/server.log")"
	export PGHOST=$data PGPORT=5432 PGUSER=postgres PGDATABASE=postgres PATH=$bindir:$PATH
}

# stop_server NAME: stops that cluster if it runs, and removes it.
stop_server() {
	local data=$stage/run/$1
	if [ -f "$data/postmaster.pid" ]; then
		control_server "$data" stop || true
	fi
	rm -rf "$data"
}
