#!/usr/bin/env bats
# xhprof.collect_additional_info on real servers. SQLite and curl are in ext/tests.

load lib/common

# queries_of SCRIPT ARGUMENT EXTENSION...
queries_of() {
  local extensions=(pdo "${@:3}" "$BUILD/xhprof.so")
  php -n "${extensions[@]/#/-dextension=}" -d xhprof.collect_additional_info=1 \
    "$DATA/extension/$1" "$2" | sed 's/^main()==>//'
}

teardown() {
  common_teardown
  rm -rf "${POSTGRES_FOLDER-}"
}

@test "a trace shows MariaDB queries without their values, through mysqli and PDO" {
  mkdir data
  PATH=$PATH:/usr/sbin start mariadbd --no-defaults --datadir="$PWD/data" --socket="$PWD/socket" \
    --user="$(id -un)" --skip-networking --skip-grant-tables --innodb=OFF --default-storage-engine=Aria
  eventually grep -q 'ready for connections' "$LOG"

  assert_equal "$(queries_of mariadb.php "$PWD/socket" mysqlnd mysqli pdo_mysql)" "$(
    cat <<'EOF'
PDO::query#SELECT ?, ? AS pdo 1
PDOStatement::execute#SELECT ? AS pdo 1
mysqli::execute_query#SELECT ? AS direct 1
mysqli::query#SELECT ?, ? AS `a'b` 500
mysqli::query#SET sql_mode = NO_BACKSLASH_ESCAPES 1
mysqli::real_query#SELECT ? 1
mysqli_query#SELECT ? IN (?, ?, _utf8mb4?), ?-?, ? IN (?) 1
mysqli_stmt::execute#SELECT ? AS constructed 1
mysqli_stmt::execute#SELECT ? AS early 1
mysqli_stmt_execute#SELECT ? AS procedural 1
EOF
  )"
}

@test "a trace shows PostgreSQL queries without their values, through pgsql and PDO" {
  local programs=(/usr/lib/postgresql/*/bin) as_user=(env)
  # PostgreSQL refuses to run as root.
  POSTGRES_FOLDER=$(mktemp -d /tmp/xhstack-postgres.XXXXXX)
  if ((EUID == 0)); then
    chown 65534 "$POSTGRES_FOLDER"
    as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  fi
  cd "$POSTGRES_FOLDER"
  "${as_user[@]}" "${programs[-1]}/initdb" --no-sync --no-locale --auth trust --username test data
  start "${as_user[@]}" "${programs[-1]}/postgres" -D data -k "$PWD" -c listen_addresses=
  eventually grep -q 'ready to accept connections' "$LOG"

  run queries_of postgres.php "$PWD" pgsql pdo_pgsql
  # PostgreSQL would leave shared memory behind if the teardown killed it.
  end_with INT
  assert_equal "$output" "$(
    cat <<'EOF'
PDO::exec#SELECT ?, ? # ? 1
PDOStatement::execute#SELECT ?::text AS pdo 1
pg_execute#SELECT ?::text AS early 1
pg_execute#SELECT ?::text AS other 1
pg_query#SELECT ?, ?, ?, ? AS "Name" 500
pg_query_params#SELECT ?::int = ANY(ARRAY[?]) 1
EOF
  )"
}
