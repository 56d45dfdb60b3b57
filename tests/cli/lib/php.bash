# For the tests that read PHP from outside. They use the machine's own PHP, or the version that
# XHSTACK_TEST_PHP names.
# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with the tests and with bats

SCRIPTS=$DATA/php
SITE=$SCRIPTS/site
WITH_PHP=(env)
[[ ${XHSTACK_TEST_PHP-} ]] && WITH_PHP=("$ROOT/scripts/with-php" "$XHSTACK_TEST_PHP")
PHP_VERSION=${XHSTACK_TEST_PHP:-$(php -n -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')}

php_is_at_least() {
  local version=${PHP_VERSION%-*}
  ((${version/./} >= ${1/./}))
}

# Opcache is a part of PHP from 8.5 on.
OPCACHE=(-d opcache.enable_cli=1 -d opcache.file_update_protection=0)
php_is_at_least 8.5 || OPCACHE+=(-d zend_extension=opcache)

# start_php [OPTION...] SCRIPT [ARGUMENT...]: as `start_ready`.
start_php() {
  start_ready "${WITH_PHP[@]}" php -n "$@"
}

# waits_in PID PATTERN: whether its system call, as a dump names it, matches.
waits_in() {
  [[ $(thread .wait.syscall "$1" --frames native) =~ $2 ]]
}

# start_scenario NAME [OPTION...]: starts a scenario of stacks.php, and waits until it blocks.
start_scenario() {
  start_php "${@:2}" "$SCRIPTS/stacks.php" "$1"
  eventually waits_in "$PID" 'sleep|flock'
}

# thread FILTER DUMP_ARGUMENT...: what a jq filter makes of the first thread in a dump.
thread() {
  jq_of -r ".processes[0].threads[0] | $1" xhstack dump --format json "${@:2}"
}

# php_chain DUMP_ARGUMENT...: the names of the PHP frames, root first.
php_chain() {
  thread '[.frames[] | select(.kind == "php") | .function] | reverse | join(" ")' "$@"
}

# mixed_chain DUMP_ARGUMENT...: all frames, root first, with C functions in brackets.
mixed_chain() {
  thread '[.frames[] | '"$NO_CANCEL"' | if .kind == "php" then .function else "[\(.function // "")]" end]
    | reverse | join(" ")' "$@"
}

# php_lines DUMP_ARGUMENT...: as `php_chain`, with ":LINE" after each name that has one.
php_lines() {
  thread '[.frames[] | select(.kind == "php") | .function + if .line then ":\(.line)" else "" end]
    | reverse | join(" ")' "$@"
}

# at FUNCTION: its name and line in stacks.php, as `php_lines` shows them.
at() {
  echo "$1:$(grep -n "// in $(sed 's/.*:://; s/()//' <<<"$1")\$" "$SCRIPTS/stacks.php" | cut -d: -f1)"
}

# start_fpm WORKERS [POOL_SETTING...]: as `start`, for a pool on the Unix socket $FPM_SOCKET. Its
# options are those in FPM_OPTIONS.
start_fpm() {
  FPM_SOCKET=$PWD/fpm.sock
  printf '%s\n' '[global]' "error_log = $PWD/fpm.log" '[www]' "listen = $FPM_SOCKET" 'pm = static' \
    "pm.max_children = $1" "env[SITE_STATE] = $PWD" "${@:2}" >fpm.conf
  start "${WITH_PHP[@]}" "/usr/sbin/php-fpm$PHP_VERSION" -n --nodaemonize --allow-to-run-as-root \
    --fpm-config "$PWD/fpm.conf" "${FPM_OPTIONS[@]}"
  MASTER=$PID
  eventually test -S "$FPM_SOCKET"
  eventually has_children "$MASTER" "$1"
}

children_of() {
  cat "/proc/$1/task/$1/children"
}

has_children() {
  (($(children_of "$1" | wc -w) == $2))
}

# fastcgi_request METHOD URI SCRIPT: sets REQUEST to a command that asks as a web server would,
# having rewritten URI to SCRIPT.
fastcgi_request() {
  local query=
  [[ $2 == *\?* ]] && query=${2#*\?}
  REQUEST=(env -i "REQUEST_METHOD=$1" "REQUEST_URI=$2" "QUERY_STRING=$query" "SCRIPT_FILENAME=$3"
    "SCRIPT_NAME=/${3##*/}" /usr/bin/cgi-fcgi -bind -connect "$FPM_SOCKET")
}

# fetch URI [SCRIPT]: makes a request and prints the answer.
fetch() {
  fastcgi_request GET "$1" "${2:-$SITE/index.php}"
  "${REQUEST[@]}" </dev/null
}

# send METHOD URI [SCRIPT]: makes a request without waiting for the answer.
send() {
  fastcgi_request "$1" "$2" "${3:-$SITE/index.php}"
  start "${REQUEST[@]}"
}

# pool FILTER [DUMP_OPTION...]: what a jq filter makes of the list of all threads under $MASTER.
pool() {
  jq_of -r "[.processes[].threads[]] | $1" xhstack dump "$MASTER" --children --format json "${@:2}"
}

# workers_in BUILTIN COUNT: whether that many workers wait inside that PHP function.
workers_in() {
  [[ $(pool "map(select(.wait.syscall and any(.frames[]; .kind == \"php\" and .function == \"$1\")))
    | length") == "$2" ]]
}

free_port() {
  # shellcheck disable=SC2016 # PHP's own variable
  php -n -r '$s = stream_socket_server("tcp://127.0.0.1:0"); echo explode(":", stream_socket_get_name($s, false))[1];'
}

# start_apache: as `start`, for an Apache with PHP's module that sends all of $URL to index.php.
start_apache() {
  local modules=/usr/lib/apache2/modules port
  port=$(free_port)
  URL=http://127.0.0.1:$port
  # Its workers may run as the user "nobody", who may not be able to reach the checkout.
  WEB_ROOT=$(mktemp -d /tmp/xhstack-site.XXXXXX)
  cp "$SITE"/* "$WEB_ROOT"
  chmod -R a+rX "$WEB_ROOT"
  cat >apache.conf <<CONF
LoadModule mpm_prefork_module $modules/mod_mpm_prefork.so
LoadModule authz_core_module $modules/mod_authz_core.so
LoadModule rewrite_module $modules/mod_rewrite.so
LoadModule php_module $modules/libphp$PHP_VERSION.so
ServerName localhost
Listen 127.0.0.1:$port
PidFile $PWD/apache.pid
ErrorLog $PWD/apache.log
User #65534
Group #65534
StartServers 2
MinSpareServers 1
DocumentRoot $WEB_ROOT
<Directory $WEB_ROOT>
  RewriteEngine on
  RewriteRule !\\.php$ /index.php [L]
</Directory>
<FilesMatch \\.php$>
  SetHandler application/x-httpd-php
</FilesMatch>
CONF
  XDEBUG_MODE=off start "${WITH_PHP[@]}" /usr/sbin/apache2 -D FOREGROUND -d "$PWD" -f "$PWD/apache.conf"
  MASTER=$PID
  eventually curl --noproxy '*' -fso /dev/null "$URL/quick"
}
