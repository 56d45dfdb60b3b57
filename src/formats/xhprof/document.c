#include "formats/xhprof/document.h"

#include "formats/io/json_value.h"
#include "formats/io/parse.h"
#include "formats/xhprof/array.h"
#include "formats/xhprof/meta.h"

static struct str key_at(void *member)
{
    return (struct str){json_object_iter_key(member), json_object_iter_key_len(member)};
}

/* Databases and print_r give numbers as strings. */
static bool number_of(const json_t *value, int64_t *number)
{
    if (json_is_real(value))
        return round_to_int64(json_real_value(value), number);
    *number = json_integer_value(value);
    return json_is_integer(value) || parse_rounded(json_text(value), number);
}

static struct error *add_entry(struct xhprof_array *array, struct str key, json_t *entry)
{
    if (json_is_string(entry))
        return xhprof_array_add_sample(array, key, json_text(entry));
    if (!json_is_object(entry))
        return error_new("the entry %s is not an array of metrics", quoted(key).text);
    if (json_object_size(entry) > PROFILE_MAX_METRICS)
        return xhprof_too_many_metrics();
    struct xhprof_value values[PROFILE_MAX_METRICS];
    size_t count = 0;
    for (void *at = json_object_iter(entry); at; at = json_object_iter_next(entry, at), count++) {
        values[count].metric = key_at(at);
        if (!number_of(json_object_iter_value(at), &values[count].value))
            return error_new("in the entry %s, %s is not a number that fits in 64 bits",
                             quoted(key).text, quoted(key_at(at)).text);
    }
    return xhprof_array_add_edge(array, key, values, count);
}

static struct error *add_entries(struct xhprof_array *array, json_t *run)
{
    struct error *error = NULL;
    struct buffer scratch = {0};
    for (void *at = json_object_iter(run); !error && at; at = json_object_iter_next(run, at)) {
        struct str key = with_replaced(key_at(at), NUL_STAND_IN, STR("\0"), &scratch);
        error = add_entry(array, key, json_object_iter_value(at));
    }
    buffer_deinit(&scratch);
    return error ? error : xhprof_array_finish(array);
}

/* Whether any entry is xhprof's, which tells a damaged run from some other document. */
static bool is_run(json_t *run)
{
    for (void *at = json_object_iter(run); at; at = json_object_iter_next(run, at)) {
        const json_t *entry = json_object_iter_value(at);
        if (json_object_get(entry, "wt") || json_object_get(entry, "ct") ||
            json_object_get(entry, "samples") ||
            (json_is_string(entry) && xhprof_is_sample_time(key_at(at))))
            return true;
    }
    return false;
}

static bool is_empty(const json_t *value)
{
    return (json_is_object(value) || json_is_array(value)) &&
           json_object_size(value) + json_array_size(value) == 0;
}

/* Whether every entry will be taken. Only then may they go straight into a sum, from which they
 * can't be taken back. */
static bool is_sound(json_t *run)
{
    for (void *at = json_object_iter(run); at; at = json_object_iter_next(run, at)) {
        json_t *entry = json_object_iter_value(at);
        if (!json_is_object(entry) || xhprof_is_whole_path(key_at(at)))
            return false;
        int64_t number;
        for (void *in = json_object_iter(entry); in; in = json_object_iter_next(entry, in))
            if (!number_of(json_object_iter_value(in), &number))
                return false;
    }
    return true;
}

/* `item` counts from 1, and is 0 outside a list. */
static struct error *with_item(struct error *error, size_t item)
{
    return item ? error_context(error, "item %zu of the list", item) : error;
}

static struct error *deliver_run(json_t *document, size_t item, struct input_file *input,
                                 struct profile_sink *sink)
{
    json_t *wrapped = json_object_get(document, "profile");
    json_t *run = is_run(wrapped) || is_empty(wrapped) ? wrapped : document;
    struct xhprof_array array;
    xhprof_array_init(&array, sink->sum && is_sound(run) ? sink->sum : NULL);
    struct error *error =
        is_run(run) || is_empty(run)
            ? add_entries(&array, run)
            : error_coded(FORMAT_FOREIGN, "not a profile: no entry is like xhprof's, "
                                          "\"main()\": {\"ct\": 1, \"wt\": 20}");
    if (!error) {
        if (run == wrapped)
            xhprof_meta_apply(json_object_get(document, "meta"), &array.profile);
        error = input_file_deliver(input, &array.profile, sink);
    } else if (!array.adds_to_sum) {
        if (input->bad_runs++ == 0)
            input->first_bad_run = with_item(error, item);
        else
            error_free(error);
        error = NULL;
    }
    xhprof_array_deinit(&array);
    return with_item(error, item);
}

struct error *xhprof_document_deliver(json_t *document, struct input_file *input,
                                      struct profile_sink *sink)
{
    if (json_array_size(document) == 0)
        return deliver_run(document, 0, input, sink);
    struct error *error = NULL;
    for (size_t i = 0; !error && i < json_array_size(document); i++)
        error = deliver_run(json_array_get(document, i), i + 1, input, sink);
    return error;
}
