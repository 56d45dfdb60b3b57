/* The options of `record --pyroscope`, which records without end and sends as it goes. */
#pragma once

#include "cli/push_options.h"
#include "cli/target.h"
#include "record/loop.h"

struct push_stream {
    struct push_options push;
    int64_t interval_ns;
    size_t queue_bytes;
    const char *pid_file;     /* names a target, so that -p isn't needed; may be NULL */
    const char *first_option; /* the first of the options below that was given, or NULL */
    struct server *server;    /* NULL before `push_stream_open` */
};

enum { OPTION_SEND_EVERY = AFTER_PUSH_OPTIONS, OPTION_QUEUE_SIZE, OPTION_PID_FILE };

// clang-format off
#define PUSH_STREAM_OPTIONS \
    {OPTION_PYROSCOPE, "pyroscope", "URL", "go on without end, sending to this Pyroscope"}, \
    {OPTION_PID_FILE, "pid-file", "FILE", "sample whichever process this file names"}, \
    {OPTION_SEND_EVERY, "send-every", "TIME", "how often to send (5s)"}, \
    {OPTION_QUEUE_SIZE, "queue-size", "MIB", "how much may wait while the server is down (32)"}, \
    PUSH_OPTIONS
// clang-format on

void push_stream_init(struct push_stream *stream);
void push_stream_deinit(struct push_stream *stream);

/* Takes in the current option if it is one of the rows above, and returns whether it was. */
bool push_stream_read_option(struct push_stream *stream, const struct options *options);

/* Once all options are read: whether --pyroscope was given. Ends the program on wrong usage. */
bool push_stream_wanted(const struct push_stream *stream, const struct options *options);

/* Gets ready to send, or finds what is wrong with the URL or the credentials. */
struct error *push_stream_open(struct push_stream *stream) MUST_USE;

/* Runs `push_continuously` with these options, and returns the exit status. */
int push_stream_run(const struct push_stream *stream, const struct target *target,
                    struct recorder *recorder, struct loop_limits limits);
