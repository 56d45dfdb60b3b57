#!/usr/bin/env bats
# xhprof.collect_additional_info on real servers. SQLite and curl are in ext/tests.

load lib/common
load lib/databases

# queries_of SCRIPT ARGUMENT EXTENSION...
queries_of() {
  local extensions=(pdo "${@:3}" "$BUILD/xhprof.so")
  php -n "${extensions[@]/#/-dextension=}" -d xhprof.collect_additional_info=1 \
    "$DATA/extension/$1" "$2" | sed 's/^main()==>//'
}

@test "a trace shows MariaDB queries without their values, through mysqli and PDO" {
  start_mariadb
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
  start_postgres
  run queries_of postgres.php "$PWD" pgsql pdo_pgsql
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
