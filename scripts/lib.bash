# Shared by the project's scripts. Source it; don't run it.
# shellcheck disable=SC2034 # the variables are for the scripts that source this file

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/xhstack

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# Prints the comment at the top of the calling script, and exits as for wrong usage.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
    exit 2
}

have() {
    command -v "$1" >/dev/null
}

# Prints the lines of the named lists in scripts/packages, without comments and repeats.
# A name may be a pattern, such as 'test*'.
package_lines() {
    local pattern files
    for pattern in "$@"; do
        mapfile -t files < <(compgen -G "$ROOT/scripts/packages/$pattern")
        ((${#files[@]})) || die "no list named $pattern in scripts/packages"
        sed -E 's/[[:space:]]*(#.*)?$//; /^$/d' "${files[@]}"
    done | awk '!seen[$0]++'
}

# cached NAME RECIPE COMMAND...
# Runs COMMAND to fill the empty folder $CACHE/NAME, unless it was filled before with the same RECIPE
# (any text). Other callers wait until it is done. An interrupted attempt is redone from the start.
cached() {
    local folder=$CACHE/$1 recipe=$2
    shift 2
    mkdir -p "$CACHE"
    (
        flock 9
        [[ -d $folder && -f $folder.recipe && $(<"$folder.recipe") == "$recipe" ]] && exit
        rm -rf --one-file-system "$folder" "$folder.recipe"
        mkdir "$folder"
        "$@" "$folder" >&2 </dev/null 9>&-
        echo "$recipe" >"$folder.recipe"
    ) 9>"$folder.lock"
}

# wait_until COMMAND...: retries COMMAND until it succeeds, for about a minute.
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@" &>/dev/null; do
        ((SECONDS < deadline)) || die "gave up waiting for: $*"
        sleep 0.05
    done
}

# tally PASSED FAILED SKIPPED: prints a test run's closing line, and fails if a test did.
tally() {
    local skipped=
    (($3 == 0)) || skipped=", $3 skipped"
    echo "$1 passed, $2 failed$skipped"
    (($2 == 0))
}

# Whether the Yama security module keeps this user from inspecting their own other processes.
yama_forbids_tracing() {
    local setting=/proc/sys/kernel/yama/ptrace_scope
    [[ $EUID != 0 && -r $setting && $(<$setting) != 0 ]]
}

# restart_able_to_trace ARGUMENT...
# Under Yama, starts the calling script again with the right to trace the programs that it starts:
# in a user namespace, which needs no privilege, or else as root.
restart_able_to_trace() {
    local in_namespace=(unshare --map-current-user --keep-caps
        setpriv '--inh-caps=-all,+sys_ptrace' '--ambient-caps=-all,+sys_ptrace')
    yama_forbids_tracing && [[ ! -v XHSTACK_MAY_TRACE ]] || return 0
    if "${in_namespace[@]}" true 2>/dev/null; then
        XHSTACK_MAY_TRACE=1 exec "${in_namespace[@]}" "$0" "$@"
    fi
    say "kernel.yama.ptrace_scope keeps an ordinary user from inspecting processes; using sudo"
    exec sudo --preserve-env=XHSTACK_BUILD,TEST_JOBS,TEST_TIMEOUT "$0" "$@"
}
