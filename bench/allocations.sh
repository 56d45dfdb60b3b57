#!/usr/bin/env bash
# What `xhstack run --allocations` adds to the `parser` workload, and how near `live` is to the truth.
source "$(dirname "$0")/lib.bash"

turns=100
php=(php -n -dmemory_limit=-1)
for name in ctype tokenizer; do
    php -n -m | grep -qix "$name" || php+=("-dextension=$name")
done
php+=("$ROOT/bench/allocations/parse.php" "$turns")

alone() {
    taskset -c "$TOOL_CORE" "${php[@]}"
}

# Keeps each profile, and beside it what the script says that it leaked.
tracked() {
    local file
    file=$(mktemp "$SCRATCH/XXXXXX.pb.gz")
    taskset -c "$TOOL_CORE" "$XHSTACK" run --allocations -o "$file" -- "${php[@]}" >"$file.truth"
}

error_of() {
    "$XHSTACK" report "$1" --format json | jq --argjson truth "$(<"$1.truth")" \
        '.functions[] | select(.name == "leak") | 100 * (.live.inclusive / $truth - 1) | fabs'
}

heading "Allocations: $turns turns of parser, with a leak"
race "${ROUNDS:-6}" alone tracked
compare 'the whole command' "${BEST[tracked]}" 'PHP alone' "${BEST[alone]}" s '<= 1.15'
worst=$(for file in "$SCRATCH"/*.pb.gz; do error_of "$file"; done | sort -g | tail -n 1)
figure "error of the leak's live bytes, at worst" "$worst" % '<= 10'
