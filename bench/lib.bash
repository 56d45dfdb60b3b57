# Shared by the benchmarks. One looks like this:
#
#   source "$(dirname "$0")/lib.bash"
#   heading 'One dump of Redis'
#   start_redis
#   ours() { "$XHSTACK" "$STARTED"; }
#   peer() { eu-stack -p "$STARTED"; }
#   race 5 ours peer
#   compare 'one dump' "${BEST[ours]}" eu-stack "${BEST[peer]}" s '<= 1/2'
#
# Numbers may be arithmetic, as awk reads it. Whatever `start` started and all of $SCRATCH go away
# when the benchmark ends.
# shellcheck disable=SC2034 # the variables are for the benchmarks
set -euo pipefail
export LC_ALL=C.UTF-8 DEBUGINFOD_URLS=
# shellcheck source=scripts/lib.bash
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.bash"
# shellcheck source=scripts/scratch.bash
source "$ROOT/scripts/scratch.bash"

declare -A BEST

# A benchmark of pauses gives the target and the tool a core each, or else
# the scheduler's own pauses would be measured.
ALL_CORES=$(taskset -cp $$ | sed 's/.*: //')
TARGET_CORE=${ALL_CORES%%[,-]*} TOOL_CORE=${ALL_CORES##*[,-]}

# Prints the value of an arithmetic expression.
calc() {
    awk "BEGIN { printf \"%.9g\\n\", ($1) }"
}

holds() {
    awk "BEGIN { exit !($1) }"
}

# Prints the wall seconds that COMMAND takes; its standard output is dropped.
wall_seconds() {
    local begin=${EPOCHREALTIME/./}
    "$@" >/dev/null || die "failed: $*"
    calc "$((${EPOCHREALTIME/./} - begin)) / 1e6"
}

# race [--reported] ROUNDS FUNCTION...
# Runs the functions in turn, ROUNDS times over, so that a change in the machine's load affects them
# all alike. Leaves each one's shortest wall time, in seconds, in BEST[FUNCTION]. With --reported, it
# keeps the lowest number that the function prints instead. A FUNCTION may include arguments:
# 'workload twig off'.
race() {
    local measure=(wall_seconds) round runner words figure
    if [[ $1 == --reported ]]; then
        measure=()
        shift
    fi
    for ((round = 0; round < $1; round++)); do
        for runner in "${@:2}"; do
            read -ra words <<<"$runner"
            figure=$("${measure[@]}" "${words[@]}")
            [[ $figure =~ ^-?[0-9.]+(e[-+]?[0-9]+)?$ ]] || die "$runner gave '$figure', not a number"
            if ((round == 0)) || holds "$figure < ${BEST[$runner]}"; then
                BEST[$runner]=$figure
            fi
        done
    done
}

# Prints the folder that holds the first release's xhstack and xhprof.so. They are built from the
# repository's history into the cache, the first time.
first_release() {
    cached first-release ea6f6d1 build_commit ea6f6d1 "$CACHE/first-release" >&2
    echo "$CACHE/first-release/build"
}

build_commit() {
    git -C "$ROOT" cat-file -e "$1" || die "commit $1 is not here; try 'git fetch --unshallow'"
    git -C "$ROOT" archive "$1" | tar -x -C "$2"
    make -C "$2" >"$2/build.log" 2>&1 || die "commit $1 doesn't build; see $2/build.log"
}

heading() {
    printf '\n%s\n' "$1"
    print_row '' figure peer ratio target ''
}

# Prints a remark on the method, under the rows that it concerns.
note() {
    printf '  (%s)\n' "$*"
}

# compare WHAT FIGURE PEER PEER_FIGURE UNIT [TARGET]
# Prints a row that compares a figure with another tool's.
# TARGET bounds FIGURE / PEER_FIGURE: '<= 1/200', '< 1', '>= 10'.
compare() {
    local ratio=- verdict=${6:+MISSED}
    if holds "($4) > 0"; then
        ratio=$(calc "($2) / ($4)")
        verdict=$(verdict "$ratio" "${6-}")
        ratio=$(show_ratio "$ratio")
    fi
    print_row "$1" "$(show_amount "$2" "$5")" "$3 $(show_amount "$4" "$5")" "$ratio" "${6-}" "$verdict"
}

# figure WHAT FIGURE UNIT [TARGET]
# Prints a row with one figure. TARGET bounds FIGURE itself: '== 2000', '<= 5'.
figure() {
    print_row "$1" "$(show_amount "$2" "$3")" '' '' "${4-}" "$(verdict "$2" "${4-}")"
}

# paired EXPRESSION PLAYER...
# A PLAYER is a file in $SCRATCH, with a line of seconds for each round. This works out an awk expression
# for each round, in which a, b and c are the players' seconds. It sets `median`, and `noise` to half
# the width of the median's 95 % confidence interval.
paired() {
    local files=("${@:2}")
    read -r median noise < <(
        paste "${files[@]/#/$SCRATCH/}" |
            awk "{ a = \$1; b = \$2; c = \$3; print $1 }" | sort -g |
            awk '{ value[NR] = $1 } END {
                outside = int((NR - 1.96 * sqrt(NR)) / 2)
                if (outside < 1) outside = 1
                print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2,
                    (value[NR + 1 - outside] - value[outside]) / 2
            }'
    )
}

# paired_row WHAT UNIT TARGET EXPRESSION PLAYER...
# A target that lies within the noise is neither met nor missed.
paired_row() {
    local median noise best worst
    paired "${@:4}"
    best=$(verdict "$median - $noise" "$3")
    worst=$(verdict "$median + $noise" "$3")
    [[ $best == "$worst" ]] || worst='within the noise'
    print_row "$1" "$(show_amount "$median" "$2")" "+/- $(show_amount "$noise" "$2")" '' "$3" "$worst"
}

verdict() {
    [[ $2 ]] || return 0
    if holds "($1) $2"; then echo met; else echo MISSED; fi
}

show_amount() {
    awk -v unit="$2" "BEGIN { n = ($1)"'
        if (unit == "s" && n > 0 && n < 1) { n *= 1000; unit = "ms" }
        if (unit == "ms" && n > 0 && n < 1) { n *= 1000; unit = "us" }
        printf (n >= 100 || n <= -100 ? "%.0f%s" : "%.3g%s"), n, (unit == "" ? "" : " " unit)
    }'
}

show_ratio() {
    awk -v r="$1" 'BEGIN { if (r > 0 && r < 0.1) printf "1/%.0f", 1 / r; else printf "%.2f", r }'
}

print_row() {
    printf '  %-44s %11s  %-26s %7s  %-9s %s\n' "$@" | sed 's/ *$//'
}
