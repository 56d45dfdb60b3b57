#!/usr/bin/env bats
# Which threads --no-idle leaves out, on real servers.
# shellcheck disable=SC2016,SC2154 # PHP code in quotes; bats's variables

load lib/common

teardown() {
  common_teardown
  rm -rf "${POSTGRES_FOLDER-}"
}

# record_kept PID: leaves the chains that --no-idle keeps in ./kept, and those of all threads in ./all.
record_kept() {
  xhstack record -p "$1" --children --per-thread -n 1 -o all.pb.gz 2>/dev/null &&
    xhstack convert all.pb.gz -o all.folded 2>/dev/null && mv all.folded all || return
  xhstack report all.pb.gz --no-idle --chains >kept 2>/dev/null || : >kept
}

# keeps PID PATTERN...: each pattern is in a chain that is kept.
keeps() {
  local pattern
  record_kept "$1" || return
  for pattern in "${@:2}"; do
    grep -Eq -- "$pattern" kept || return
  done
}

keeps_at_most() {
  record_kept "$2" && (($(grep -c '\[thread ' kept) <= $1))
}

@test "--no-idle keeps semaphores, joins, sleeps and unknown futexes, but not condition variables" {
  start "$TARGETS/wait/waits" futexes
  eventually keeps "$PID" semaphore join look-alike stream robust
  eventually keeps_at_most 12 "$PID"
  assert_lacks "$(<kept)" condition
  start_ready "$TARGETS/wait/waits" descriptors
  eventually keeps "$PID" tcp-read tcp-poll ' sleep\]' ' pipe\]'
  assert_lacks "$(<kept)" tcp-accept
}

@test "--no-idle keeps Redis only while it sleeps inside a command" {
  start_redis --enable-debug-command yes
  local redis=$PID
  eventually keeps_at_most 0 "$redis"
  start redis-cli -s "$REDIS_SOCKET" debug sleep 100
  eventually keeps "$redis" debugCommand
}

# on_mariadb STATEMENT...: starts a client that runs them, and stays connected.
on_mariadb() {
  start_ready php -n -d extension=mysqlnd -d extension=mysqli -r '
    $db = new mysqli(null, "root", "", "", 0, "socket");
    foreach (array_slice($argv, 1) as $sql) $sql === "ready" ? print("ready\n") : $db->query($sql);
    sleep(120);' "$@"
}

@test "--no-idle keeps MariaDB's waits for row and metadata locks, but not its resting connections" {
  mkdir -p data/shop
  PATH=$PATH:/usr/sbin start mariadbd --no-defaults --datadir="$PWD/data" --socket="$PWD/socket" \
    --user="$(id -un)" --skip-networking --skip-grant-tables --innodb-log-file-size=4M
  local server=$PID
  eventually grep -q 'ready for connections' "$LOG"
  on_mariadb 'CREATE TABLE shop.t (id INT PRIMARY KEY)' BEGIN 'INSERT INTO shop.t VALUES (1)' ready
  eventually keeps_at_most 0 "$server"

  on_mariadb ready 'DELETE FROM shop.t'
  eventually keeps "$server" mysql_delete\|Sql_cmd_delete
  on_mariadb ready 'DROP TABLE shop.t'
  eventually keeps "$server" mysql_delete\|Sql_cmd_delete MDL_wait::timed_wait
}

on_postgres() {
  start_ready php -n -d extension=pgsql -r '
    $db = pg_connect("host=" . getcwd() . " user=test dbname=postgres");
    foreach (array_slice($argv, 1) as $sql) $sql === "ready" ? print("ready\n") : pg_query($db, $sql);
    sleep(120);' "$@"
}

@test "--no-idle keeps PostgreSQL's wait for a lock, and --unique shows the backend's title" {
  local programs=(/usr/lib/postgresql/*/bin) as_user=(env) server
  # PostgreSQL refuses to run as root.
  POSTGRES_FOLDER=$(mktemp -d /tmp/xhstack-postgres.XXXXXX)
  if ((EUID == 0)); then
    chown 65534 "$POSTGRES_FOLDER"
    as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  else
    [[ $(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null) != [123] ]] || needs_root 'to read a sibling'
  fi
  cd "$POSTGRES_FOLDER"
  "${as_user[@]}" "${programs[-1]}/initdb" --no-sync --no-locale --auth trust --username test data
  start "${as_user[@]}" "${programs[-1]}/postgres" -D data -k "$PWD" -c listen_addresses=
  server=$PID
  eventually grep -q 'ready to accept connections' "$LOG"
  on_postgres 'CREATE TABLE t ()' BEGIN 'LOCK t' ready
  eventually keeps_at_most 0 "$server"

  on_postgres ready 'SELECT * FROM t'
  eventually keeps "$server" ProcSleep
  run -0 xhstack dump "$server" --children --unique
  # PostgreSQL would leave shared memory behind if the teardown killed it.
  PID=$server end_with INT
  assert_contains "$output" 'SELECT waiting'
  assert_contains "$output" 'idle in transaction'
}
