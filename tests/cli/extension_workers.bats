#!/usr/bin/env bats
# The extension in long-lived workers: jobs, labels, forks, and rotating old runs out.

load lib/common
load lib/runs

# work 'WHAT [ARGUMENT]' SETTING...
work() {
  local overrides=("${@:2}") arguments
  read -ra arguments <<<"$1"
  php -n "${SETTINGS[@]}" -d xhprof.auto_share=1 "${overrides[@]/#/-d}" \
    "$DATA/extension/worker.php" "${arguments[@]}"
}

@test "each job is a run with its own labels, and what a worker does between jobs is in none" {
  run work jobs
  assert_equal "$status" 255
  assert_equal "$(from_meta '[.labels, .fatal, .status]')" '[{"job":"mail","tenant":"a\"b�"},false,null]
[{"job":"unended"},false,null]
[{"job":"failing"},true,255]'
  assert_equal "$(from_run '[.["main()==>handle"].ct, .["main()==>boot"].ct]' | xargs)" \
    '[1,null] [2,null] [null,null]'
}

@test "jobs and labels do nothing while no setting asks for runs" {
  work 'many 10' xhprof.auto_share=0
  assert_equal "$(ls -A runs)" ''
}

@test "auto_share and auto_min_ms apply to each job" {
  work 'many 1000' xhprof.auto_share=0.25
  assert_between "$(count_runs)" 160 340
  rm runs/*
  work slow_and_quick xhprof.auto_min_ms=1000 xhprof.auto_mode=sample xhprof.sampling_interval=10000
  assert_equal "$(from_meta .labels.job) $(from_run '.["handle==>usleep"].ct >= 100')" '"slow" true'
}

@test "a worker's memory stays flat over thousands of jobs, traced or sampled" {
  for mode in trace sample; do
    growth=$(work 'many 4000' "xhprof.auto_mode=$mode" xhprof.output_limit=100K xhprof.output_rotate=1)
    assert_equal "$((growth < 128))" 1
  done
}

@test "a signal that a worker holds back until a job is over still waits for it" {
  assert_equal "$(work holds_signal) $(from_meta .labels.job)" '15 "held"'
}

@test "a forked child saves a run of its own, which begins at the fork" {
  work forks
  assert_equal "$(from_run '[.["main()==>boot"].ct, .["handle==>usleep"].ct]' | xargs)" '[1,null] [null,1]'
  assert_equal "$(from_meta '[.status, .labels.pool]')" $'[0,"a"]\n[3,"a"]'
  assert_equal "$(from_meta .pid | sort -u | wc -l)" 2
}

@test "output_rotate deletes the oldest runs, and no other file" {
  echo mine | tee runs/notes.txt runs/5f3a1c5ff6c01.shop.xhprof
  work 'many 200' xhprof.output_limit=10K xhprof.output_rotate=1
  assert_between "$(cat runs/* | wc -c)" 8000 10240
  rm runs/notes.txt runs/5f3a1c5ff6c01.shop.xhprof
  assert_equal "$(from_meta .labels.job)" "$(seq -f '"job %g"' $((200 - $(count_runs))) 199)"
}

@test "output_rotate deletes nothing if that would not make room" {
  work 'many 2'
  head -c 20000 /dev/zero >runs/other
  work 'many 1' xhprof.output_limit=10K xhprof.output_rotate=1
  assert_equal "$(count_runs)" 2
  assert_contains "$(<php.log)" 'even if old runs were deleted'
}

@test "a label's key that could not be used in a filter gets a warning" {
  php -n "${SETTINGS[@]}" -r 'xhprof_label("a=b", "c");'
  assert_contains "$(<php.log)" 'key must be 1 to 64 letters'
}
