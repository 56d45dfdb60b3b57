/* When a tree's samples were taken, and on which thread. It stands beside the sums, so code that
 * wants only sums never sees it. All zeroes is an empty log. Read the fields freely; add through
 * the functions below. Times count from the profile's `start_ns`, and are never negative. */
#pragma once

#include "base/hash.h"

/* Past this many runs, the log gets coarser. One busy thread fills it in an hour at 99 Hz. */
enum { TIME_LOG_MOST_RUNS = 400 * 1000 };

/* No time in a log is later, so that sums of times can't overflow. It is over seventy years. */
#define TIME_LOG_LATEST_NS (INT64_MAX / 4)

struct time_thread {
    int32_t pid, tid;    /* 0 if unknown */
    struct str name;     /* the last that it had */
    uint32_t last_run;   /* NO_ID before the first */
    int64_t last_memory; /* its latest reading, in bytes */
};

/* One PHP request. Two requests for the same path are two of these. */
struct time_request {
    struct str method, uri; /* the query's values are hidden; a script has only `uri`, its path */
    int64_t start_ns;       /* by PHP's own clock, since the epoch; 0 if unknown */
};

enum { NO_REQUEST = 0 };

/* A stretch of time that a thread spent in one sample: one chain, label set and state. */
struct time_run {
    int64_t start_ns, length_ns;
    uint32_t thread;
    uint32_t sample;  /* an index into the profile's samples */
    uint32_t request; /* NO_REQUEST, or see `time_log_request` */
    uint32_t count;   /* of samples taken; 0 in a trace, whose times are exact */
    /* How many of the chain's innermost frames are known to be new calls. It tells two calls in a
     * row from one long call: a trace knows that of every call, and a recording of a wait. */
    uint32_t entered;
};

/* The memory that a thread's PHP had in use from this time on. */
struct time_memory {
    int64_t time_ns, bytes;
    uint32_t thread;
};

struct time_log {
    /* One thread's runs are in order, and don't overlap. Those of different threads are mixed.
     * Between two runs, nothing is known of the thread. */
    VECTOR(struct time_run) runs;
    VECTOR(struct time_thread) threads;
    VECTOR(struct time_request) requests;
    VECTOR(struct time_memory) memory; /* each thread's in order */

    /* 0 until the log was made coarser. Then, one sample stands for all the short runs within each
     * stretch of this length, so the runs' counts no longer add up to each sample's sum. */
    int64_t grain_ns;
    size_t most_runs; /* 0 for TIME_LOG_MOST_RUNS */
    bool is_full;     /* it has so many threads that it can't shrink, and takes no more runs */

    /* Private. */
    struct id_map thread_ids;
    struct string_table strings;
};

void time_log_deinit(struct time_log *log);

/* The thread with these ids, which is added if it is new. A name that isn't empty renames it. */
uint32_t time_log_thread(struct time_log *log, int32_t pid, int32_t tid, struct str name);

/* NO_ID if there is none. */
uint32_t time_log_find_thread(const struct time_log *log, int32_t pid, int32_t tid);

/* Always a new thread, which `time_log_thread` gives for these ids from now on. */
uint32_t time_log_add_thread(struct time_log *log, int32_t pid, int32_t tid, struct str name);

/* Always a new request. Returns the value for a run's `request`. The strings are copied. */
uint32_t time_log_add_request(struct time_log *log, const struct time_request *request);

static inline const struct time_request *time_log_request(const struct time_log *log, uint32_t id)
{
    return id == NO_REQUEST ? NULL : &log->requests.items[id - 1];
}

/* Adds a run after the thread's others, or extends the last if the two are alike and touch. A last
 * run that reaches past the new one's start is cut short. Making room renumbers the requests, so
 * take an ongoing request's number from `time_log_last_run` each time. */
void time_log_add(struct time_log *log, struct time_run run);

/* The same for one sample, which stands for a period from `run.start_ns` on: give the period as
 * `run.length_ns`. Samples are never exactly on time, so a gap of up to a period is closed. */
void time_log_add_sampled(struct time_log *log, struct time_run run);

/* Makes the thread's last run last until then, if that adds no more than `most_ns`. */
void time_log_hold(struct time_log *log, uint32_t thread, int64_t until_ns, int64_t most_ns);

void time_log_add_memory(struct time_log *log, struct time_memory memory);

/* The same for a sample. It leaves out a change that is too small to see, and makes room. */
void time_log_add_sampled_memory(struct time_log *log, struct time_memory memory);

/* NULL if the thread has none. */
static inline const struct time_run *time_log_last_run(const struct time_log *log, uint32_t thread)
{
    uint32_t last = log->threads.items[thread].last_run;
    return last == NO_ID ? NULL : &log->runs.items[last];
}

static inline int64_t time_run_end(const struct time_run *run)
{
    return run->start_ns + run->length_ns;
}

/* When the last run ends; 0 without any. */
int64_t time_log_end(const struct time_log *log);

/* Makes every time later by this much. */
void time_log_delay(struct time_log *log, int64_t delay_ns);

/* Adds the runs of `from`, later by `delay_ns`. `samples` gives each of its samples' index in the
 * profile of `to`, or NO_ID to leave its runs out. A thread whose runs don't follow those that it
 * has in `to` already becomes a second thread with the same ids. */
void time_log_copy(struct time_log *to, const struct time_log *from, const uint32_t *samples,
                   int64_t delay_ns);

/* The runs, sorted by thread: those of thread t are `runs[first[t]]` up to `runs[first[t + 1]]`. */
struct time_tracks {
    struct time_run *runs;
    size_t *first;
};

void time_tracks_init(struct time_tracks *tracks, const struct time_log *log);
void time_tracks_deinit(struct time_tracks *tracks);
