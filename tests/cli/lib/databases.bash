# Real database servers, on Unix sockets only.
# shellcheck shell=bash disable=SC2154 # variables are shared with the tests

teardown() {
  # PostgreSQL would leave shared memory behind if it were killed.
  [[ -z ${POSTGRES-} ]] || { kill -QUIT "$POSTGRES" && wait "$POSTGRES"; } || true
  common_teardown
  rm -rf "${POSTGRES_FOLDER-}"
}

# start_mariadb: as `start`, for a server on the socket ./socket.
start_mariadb() {
  mkdir data
  PATH=$PATH:/usr/sbin start mariadbd --no-defaults --datadir="$PWD/data" --socket="$PWD/socket" \
    --user="$(id -un)" --skip-networking --skip-grant-tables --innodb=OFF --default-storage-engine=Aria
  eventually grep -q 'ready for connections' "$LOG"
}

# start_postgres: as `start`. It changes to a new folder, which has the server's socket.
start_postgres() {
  local programs=(/usr/lib/postgresql/*/bin) as_user=(env)
  # PostgreSQL refuses to run as root.
  POSTGRES_FOLDER=$(mktemp -d /tmp/xhstack-postgres.XXXXXX)
  if ((EUID == 0)); then
    chown 65534 "$POSTGRES_FOLDER"
    as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  fi
  cd "$POSTGRES_FOLDER" || return
  "${as_user[@]}" "${programs[-1]}/initdb" --no-sync --no-locale --auth trust --username test data
  start "${as_user[@]}" "${programs[-1]}/postgres" -D data -k "$PWD" -c listen_addresses=
  POSTGRES=$PID
  eventually grep -q 'ready to accept connections' "$LOG"
}
