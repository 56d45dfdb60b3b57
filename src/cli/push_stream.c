#include "cli/push_stream.h"

#include "base/clock.h"
#include "push/continuous.h"

#define DEFAULT_INTERVAL_NS (5 * NS_PER_SECOND)

enum { BYTES_PER_MIB = 1 << 20, DEFAULT_QUEUE_MIB = 32 };

void push_stream_init(struct push_stream *stream)
{
    *stream = (struct push_stream){.interval_ns = DEFAULT_INTERVAL_NS,
                                   .queue_bytes = DEFAULT_QUEUE_MIB * BYTES_PER_MIB};
    push_options_init(&stream->push);
}

void push_stream_deinit(struct push_stream *stream)
{
    server_close(stream->server);
    push_options_deinit(&stream->push);
}

bool push_stream_read_option(struct push_stream *stream, const struct options *options)
{
    int key = options->current->key;
    if (key < OPTION_PYROSCOPE || key > OPTION_PID_FILE)
        return false;
    if (!stream->first_option)
        stream->first_option = options->current->name;
    if (key == OPTION_SEND_EVERY)
        stream->interval_ns = option_time_ns(options, 0.05, 1800);
    else if (key == OPTION_QUEUE_SIZE)
        stream->queue_bytes = (size_t)(option_number(options, 0, 65536) * BYTES_PER_MIB);
    else if (key == OPTION_PID_FILE)
        stream->pid_file = options->value;
    else
        push_options_read(&stream->push, options);
    return true;
}

bool push_stream_wanted(const struct push_stream *stream, const struct options *options)
{
    if (stream->push.server.protocol)
        push_options_check(&stream->push, options);
    else if (stream->first_option)
        options_fail(options, "--%s goes with --pyroscope URL", stream->first_option);
    return stream->push.server.protocol;
}

struct error *push_stream_open(struct push_stream *stream)
{
    return server_open(&stream->push.server, &stream->server);
}

int push_stream_run(const struct push_stream *stream, const struct target *target,
                    struct recorder *recorder, struct loop_limits limits)
{
    struct continuous_options options = {
        .server = stream->server,
        .packing = &stream->push.packing,
        .interval_ns = stream->interval_ns,
        .queue_bytes = stream->queue_bytes,
        .pids = target->pids.items,
        .pid_count = target->pids.count,
        .pid_file = stream->pid_file,
        .warnings = &cli_warnings,
    };
    bool complete = false;
    int status = cli_result(push_continuously(recorder, limits, &options, &complete));
    return complete ? status : EXIT_FAILED;
}
