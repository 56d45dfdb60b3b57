#!/usr/bin/env bats
# The query or URL that a PHP thread waits for, read from outside.
# shellcheck disable=SC2016,SC2030,SC2031 # inner shells' dollars; each test sets its own ADDRESS

load lib/common
load lib/php
load lib/databases

ENDLESS='WITH RECURSIVE n(i) AS (SELECT ? UNION ALL SELECT i + ? FROM n) SELECT i FROM n WHERE i = ?'

# Some builds have an extension built in, and others load it.
use_extensions() {
  local name
  EXTENSIONS=()
  for name in "$@"; do
    "${WITH_PHP[@]}" php -n -m | grep -qix "$name" || EXTENSIONS+=(-d "extension=$name")
  done
}

is_in() {
  [[ $(php_chain "$PID") == *" $1" ]]
}

shows() {
  SHOWN=$(thread '.query // .url' "$PID" "${@:2}")
  [[ $SHOWN == "$1" ]]
}

# assert_shows SCENARIO BUILTIN TEXT: ends the last scenario of queries.php, and starts this one.
assert_shows() {
  [[ -z ${SCENARIO-} ]] || kill "$SCENARIO"
  start "${WITH_PHP[@]}" env no_proxy='*' php -n "${EXTENSIONS[@]}" "$SCRIPTS/queries.php" "$1" "${ADDRESS-}"
  SCENARIO=$PID
  eventually is_in "$2" 2>/dev/null || { cat "$LOG" && return 1; }
  eventually shows "$3" || assert_equal "$SHOWN" "$3"
}

start_server() {
  start_php "$SCRIPTS/stalling_server.php"
  ADDRESS=$(cut -d' ' -f2 "$LOG")
}

# hides_as_the_extension DIALECT [EXTENSION...]
hides_as_the_extension() {
  local extensions=("${@:2}" "$BUILD/xhprof.so")
  php -n "${extensions[@]/#/-dextension=}" -d xhprof.collect_additional_info=1 "$SCRIPTS/hidden.php" "$1" "${ADDRESS-}"
  "$BUILD/tests/unit/hide-values" "$1" <cases >actual
  assert_between "$(sort -u expected | wc -l)" 500 3000
  diff <(paste cases expected) <(paste cases actual)
}

@test "a dump shows the query that SQLite is running, through SQLite3 and PDO" {
  use_extensions sqlite3 pdo pdo_sqlite
  assert_shows sqlite SQLite3::query "$ENDLESS"
  assert_shows sqlite_prepared SQLite3Stmt::execute "$ENDLESS"
  assert_shows sqlite_fetch SQLite3Result::fetchArray "$ENDLESS OR i = ?"
  assert_shows pdo_sqlite PDO::exec "$ENDLESS"
  assert_shows pdo_sqlite_prepared PDOStatement::execute "$ENDLESS"
  shows "$ENDLESS" --frames php
  assert_contains "$(xhstack "$PID")" "  query: $ENDLESS"
  assert_contains "$(thread .query "$PID" --show-query)" "WHERE i = 'secret'"
}

@test "--show-query still hides a query's values if one is a #[SensitiveParameter]" {
  use_extensions sqlite3
  assert_shows sqlite_secret SQLite3::exec "$ENDLESS"
  shows "$ENDLESS" --show-query
}

@test "a dump shows the URL that an HTTP stream waits for, live and in a core file" {
  start_server
  assert_shows stream_body stream_get_contents "http://$ADDRESS/body?token=?&page=?"
  assert_shows stream file_get_contents "http://$ADDRESS/slow?token=?&page=?"
  shows "http://ann:secret@$ADDRESS/slow?token=secret&page=2" --show-query
  gdb -batch -p "$PID" -ex 'gcore php.core' >/dev/null 2>&1
  assert_contains "$(xhstack dump --core php.core --exe "/proc/$PID/root$(readlink "/proc/$PID/exe")")" \
    "  fetches http://$ADDRESS/slow?token=?&page=?"
}

@test "a dump shows the URLs that curl waits for" {
  use_extensions curl
  start_server
  assert_shows curl curl_exec "http://$ADDRESS/slow?token=?&page=?"
  assert_shows curl_redirected curl_exec "http://$ADDRESS/new?to=?"
  assert_shows curl_multi curl_multi_select "http://$ADDRESS/a?token=?&page=?, http://$ADDRESS/b?token=?&page=?"
}

@test "--args hides the password of a PDO that is connecting to MySQL" {
  use_extensions mysqlnd pdo pdo_mysql
  start_server
  assert_shows pdo_connect PDO::__construct null
  assert_equal "$(thread '.frames[].args | select(.dsn?) | [.username, .password] | tojson' "$PID" --args)" \
    '["root",{"type":"sensitive"}]'
}

@test "a dump shows MariaDB's queries, hidden as in a trace, and counts the threads that wait for one" {
  use_extensions mysqlnd mysqli pdo pdo_mysql
  start_mariadb
  ADDRESS=$PWD/socket
  hides_as_the_extension mysql mysqlnd pdo pdo_mysql
  assert_shows mysqli mysqli::query 'SELECT SLEEP(?), ?'
  assert_shows mysqli_procedural mysqli_query 'SELECT SLEEP(?), ?'
  assert_shows mysqli_prepared mysqli_stmt::execute null
  assert_shows pdo_mysql PDO::query 'SELECT SLEEP(?), ?'
  local first=$PID
  SCENARIO='' assert_shows pdo_mysql_prepared PDOStatement::execute 'SELECT SLEEP(?), ?'
  assert_contains "$(xhstack dump "$first" "$PID" --unique)" '2 threads wait for this query: SELECT SLEEP(?), ?'
}

@test "a dump shows PostgreSQL's queries, hidden as in a trace" {
  use_extensions pgsql pdo pdo_pgsql
  start_postgres
  ADDRESS=$PWD
  hides_as_the_extension postgres pdo pdo_pgsql
  assert_shows pgsql pg_query 'SELECT pg_sleep(?), ? AS "Name"'
  assert_shows pgsql_params pg_query_params 'SELECT pg_sleep(?)'
  assert_shows pgsql_prepared pg_execute 'EXECUTE "nap"'
  assert_shows pdo_pgsql PDOStatement::execute 'SELECT pg_sleep(?), ? AS "Name"'
}

@test "a dump hides the values in SQLite's queries and in URLs exactly as a trace does" {
  hides_as_the_extension sqlite pdo pdo_sqlite
  hides_as_the_extension url
}

@test "top and watch show the URL that a worker waits for, and a dump counts such workers" {
  start_server
  local url="http://$ADDRESS/slow?token=?"
  echo "<?php file_get_contents('http://$ADDRESS/slow?token=secret');" >slow.php
  start_fpm 2
  start sh -c 'exec xhstack watch -o stalls "$@" >lines 2>said' - -p "$MASTER" --children --slower-than 200ms
  local watch=$PID
  eventually grep -qs 'watching for stalls' said
  send GET /one "$PWD/slow.php"
  send GET /two "$PWD/slow.php"
  eventually workers_in file_get_contents 2
  assert_contains "$(xhstack dump "$MASTER" --children --unique)" "2 workers wait for this URL: $url"
  eventually grep -qF ", for $url" lines
  PID=$watch end_with TERM
  assert_lacks "$(cat lines stalls/*.txt)" secret

  start tmux -S tmux.sock -f /dev/null -D
  eventually test -S tmux.sock
  tmux -S tmux.sock new-session -d -x 200 -y 40 xhstack top -p "$MASTER" --children --interval 0.1
  top_shows_url() { tmux -S tmux.sock capture-pane -p | grep -F "$url"; }
  eventually top_shows_url
  # A thread's own page has room for all of it.
  tmux -S tmux.sock resize-window -x 30
  tmux -S tmux.sock send-keys Enter
  page_shows_url() { [[ $(tmux -S tmux.sock capture-pane -p | tr -d '\n') == *Thread*"$url"* ]]; }
  eventually page_shows_url
  tmux -S tmux.sock kill-server
}

@test "PDO's prepared statement is shown, on every version of PHP" {
  use_extensions pdo pdo_sqlite
  local sql='WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n WHERE i = 2'
  # shellcheck disable=SC2016 # PHP's own variable
  start_php "${EXTENSIONS[@]}" -r 'echo "ready\n"; (new PDO("sqlite::memory:"))->prepare($argv[1])->execute();' "$sql"
  eventually shows "${sql//[12]/?}"
}
