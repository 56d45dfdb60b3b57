/* Takes stacks from processes, round after round, and adds them up in a profile. */
#pragma once

#include "dump/model.h"
#include "profile/profile.h"

enum record_mode {
    RECORD_WALL, /* every thread */
    RECORD_CPU,  /* running threads */
};

struct record_options {
    struct inspect_options inspect;
    enum record_mode mode;
    double rate;     /* rounds a second; 0 for no waiting */
    bool children;   /* also the descendants, whenever they are born */
    bool per_thread; /* keep threads apart */
    bool skip_idle;  /* leave out threads that wait for work */
    bool sums_only;  /* keep no time log */
    /* Spares the work that can't show a stall, so shares of the whole time are no longer right. */
    bool only_stalls_matter;
};

struct record_counts {
    uint64_t rounds, missed_rounds;
    uint64_t stacks;     /* that were added to the profile */
    uint64_t cut_stacks; /* those of them that are marked as truncated */
    uint64_t php_failures;
    uint64_t lost_samples; /* that perf events dropped */
    uint64_t idle_stacks;  /* that `skip_idle` left out */
    uint64_t stops;        /* how often a thread was stopped */
    uint64_t unreadable_children;
};

struct recorder;

/* `options` is copied. */
struct recorder *recorder_new(const struct record_options *options, struct warnings *warnings);
void recorder_free(struct recorder *recorder);

/* Does the slow part of starting now, so that the first rounds of a brief program aren't missed. */
void recorder_prepare(struct recorder *recorder);

/* May be called at any time, also after all earlier processes have ended. */
struct error *recorder_add_process(struct recorder *recorder, pid_t pid) MUST_USE;

/* How many of its processes are still there. */
size_t recorder_process_count(const struct recorder *recorder);

/* Whether PHP's stack can be read in any of them. */
bool recorder_sees_php(const struct recorder *recorder);

/* Waits until the next round is due, and takes it. Returns false, with no round taken, if a signal
 * arrives first, if the monotonic clock reaches `deadline_ns` (INT64_MAX for no deadline), or if no
 * process is left. record/loop.h calls this over and over. */
bool recorder_step(struct recorder *recorder, int64_t deadline_ns);

/* Treats the time since the last step as a pause: it adds no missed rounds, and no duration. */
void recorder_resume(struct recorder *recorder);

/* After the last step: counts the samples that perf events have taken since. */
void recorder_finish(struct recorder *recorder);

/* Lines are looked up beside the sampling. Until they all are, `recorder_profile` and
 * `recorder_take` wait for them. */
bool recorder_has_all_lines(struct recorder *recorder);

/* Both cover the time since the start or the last `recorder_take`. The profile is a tree with the
 * one metric METRIC_SAMPLES, and is valid until the next call on the recorder. */
const struct record_counts *recorder_counts(const struct recorder *recorder);
const struct profile *recorder_profile(struct recorder *recorder);

/* Adds the facts and notes of the recording so far to a copy of its profile. */
void recorder_describe(const struct recorder *recorder, struct profile *profile);

/* Hands the profile over, with its times and notes, and starts an empty one. */
void recorder_take(struct recorder *recorder, struct profile *profile);

/* Takes a dump of every thread now, with its request and wait. Release it with `dump_deinit`. */
void recorder_dump(struct recorder *recorder, struct dump *dump);

/* For a caller that must not hold up the sampling. These two leave out native lines and inlined
 * frames, and so never wait for debug information. */
const struct profile *recorder_profile_by_symbol(struct recorder *recorder);
void recorder_dump_by_symbol(struct recorder *recorder, struct dump *dump);

/* Adds lines to a part of that profile. It waits unless `recorder_has_all_lines`. */
void recorder_add_lines(struct recorder *recorder, struct profile *part);

/* The present, as the profile's time log counts; 0 before the first round. */
int64_t recorder_log_time(const struct recorder *recorder);

/* Drops the samples that were taken before that time. The counts still include them. */
void recorder_forget(struct recorder *recorder, int64_t until_ns);
