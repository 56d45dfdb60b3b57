#!/usr/bin/env bash
# The size of MediaWiki's HTML report, and how fast Chromium draws it and one ten times as large.
source "$(dirname "$0")/lib.bash"

# Saves the trace of the wiki's second request, when its caches are full, as $SCRATCH/wiki.xhprof.
trace_main_page() {
    local web_root url
    web_root=$("$ROOT/scripts/mediawiki" "$SCRATCH/wiki" 80)
    RUN_FILE=$SCRATCH/wiki.xhprof start php -d "extension=$XHPROF_SO" -S 127.0.0.1:0 -t "$web_root" \
        -d "auto_prepend_file=$ROOT/bench/formats/trace.php" 2>"$SCRATCH/server.log"
    wait_until grep -q started "$SCRATCH/server.log"
    url="$(grep -o 'http://[0-9.:]*' "$SCRATCH/server.log")/index.php?title=Main_Page"
    # PHP serves one request at a time, so once a static file arrives, the run has been saved.
    curl --fail --silent --show-error "$url" "$url" "${url%/*}/resources/assets/poweredby_mediawiki_88x31.png" >/dev/null
    stop "$STARTED"
}

# Copies an xhprof array ten times under its main(), with other names in each copy.
tenfold() {
    jq '{"main()": (."main()" | map_values(. * 10) | .ct = 1)} + ([
          range(10) as $copy | del(."main()") | to_entries[]
          | .key |= (split("==>") | map(if . == "main()" then . else "Copy\($copy)\\\(.)" end) | join("==>"))
        ] | from_entries)'
}

# measure TITLE PROFILE.json MEGABYTES SECONDS_TO_DRAW: the last two are targets.
measure() {
    local seconds action
    heading "$1, $(jq length "$2") edges"
    figure 'time to write the page' "$(wall_seconds "$XHSTACK" convert "$2" -o "$SCRATCH/page.html")" s
    figure 'its size' "$(stat -c %s "$SCRATCH/page.html") / 1e6" MB "$3"
    node "$ROOT/bench/page/draw.js" "$SCRATCH/page.html" >"$SCRATCH/times"
    {
        read -r seconds
        figure 'from opening it to a drawn flame graph' "$seconds" s "$4"
        while read -r seconds action; do
            figure "$action" "$seconds" s '<= 1'
        done
    } <"$SCRATCH/times"
}

"$ROOT/scripts/npm-packages"
trace_main_page
"$XHSTACK" convert "$SCRATCH/wiki.xhprof" -o "$SCRATCH/wiki.json"
tenfold <"$SCRATCH/wiki.json" >"$SCRATCH/tenfold.json"

measure "MediaWiki's main page" "$SCRATCH/wiki.json" '< 2' '<= 1'
measure 'Ten copies of it, renamed' "$SCRATCH/tenfold.json" '' '<= 3'
note 'traced with CPU and memory; headless Chromium without a GPU, the best of three visits'
