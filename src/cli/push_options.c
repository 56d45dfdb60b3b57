#include "cli/push_options.h"

#include "base/clock.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 10,
    DEFAULT_MOST_STACKS = 16000,
    /* Pyroscope takes 4 MiB in a profile, but only 2 MiB in a burst. */
    DEFAULT_MOST_BYTES = 1 << 20,
};

static void warn_once(struct warnings *warnings, const char *message)
{
    struct string_table *warned = &container_of(warnings, struct push_options, warn_once)->warned;
    if (string_table_find(warned, str_of(message)) == NO_ID)
        cli_say("%s", string_table_keep(warned, str_of(message)).data);
}

void push_options_init(struct push_options *push)
{
    *push = (struct push_options){
        .server.timeout_ns = DEFAULT_TIMEOUT_SECONDS * NS_PER_SECOND,
        .packing = {.most_stacks = DEFAULT_MOST_STACKS,
                    .most_bytes = DEFAULT_MOST_BYTES,
                    .warnings = &push->warn_once,
                    .taken_times = &push->taken_times},
        .warn_once = {warn_once},
    };
}

void push_options_deinit(struct push_options *push)
{
    vector_deinit(&push->packing.labels);
    string_table_deinit(&push->warned);
    id_map_deinit(&push->taken_times);
}

static void read_server(struct server_options *server, const struct protocol *protocol,
                        const struct options *options)
{
    if (server->protocol)
        options_fail(options, "give only one server");
    server->protocol = protocol;
    server->url = options->value;
}

static void read_label(struct packing *packing, const struct options *options)
{
    struct label label;
    if (!str_cut(str_of(options->value), STR("="), &label.key, &label.value) || !label.key.size)
        options_fail(options, "--label takes KEY=VALUE, not '%s'", options->value);
    vector_each (earlier, &packing->labels)
        if (str_equal(earlier->key, label.key))
            options_fail(options, "the label '%.*s' is given twice", STR_ARG(label.key));
    vector_push(&packing->labels, label);
}

void push_options_read(struct push_options *push, const struct options *options)
{
    switch (options->current->key) {
    case OPTION_PYROSCOPE:
        read_server(&push->server, &pyroscope_protocol, options);
        break;
    case OPTION_XHGUI:
        read_server(&push->server, &xhgui_protocol, options);
        break;
    case OPTION_SERVICE:
        if (!options->value[0])
            options_fail(options, "--service takes a name, and this one is empty");
        push->packing.service = str_of(options->value);
        break;
    case OPTION_ADD_LABEL:
        read_label(&push->packing, options);
        break;
    case OPTION_LABEL_PATHS:
        push->packing.label_paths = true;
        break;
    case OPTION_CREDENTIALS:
        push->server.credentials_path = options->value;
        break;
    case OPTION_CA_FILE:
        push->server.ca_path = options->value;
        break;
    case OPTION_TIMEOUT:
        push->server.timeout_ns = option_time_ns(options, 0.01, 3600);
        break;
    case OPTION_MAX_STACKS:
        push->packing.most_stacks = (size_t)option_integer(options, 1, INT32_MAX);
        break;
    case OPTION_MAX_BYTES:
        push->packing.most_bytes = (size_t)option_integer(options, 1024, INT32_MAX);
        break;
    }
}

void push_options_check(const struct push_options *push, const struct options *options)
{
    const struct protocol *protocol = push->server.protocol;
    struct error *error = protocol->check ? protocol->check(&push->packing) : NULL;
    if (!error)
        return;
    int status = cli_usage_error(options->command, "%s", error->message);
    error_free(error);
    exit(status);
}
