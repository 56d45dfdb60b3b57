/* Grafana Pyroscope's push API, in its JSON form. The limits are a server's defaults. */
#include <ctype.h>
#include <limits.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "formats/io/gzip.h"
#include "formats/pprof/encode.h"
#include "profile/shape.h"
#include "push/base64.h"
#include "push/pyroscope_series.h"
#include "push/taken_times.h"

enum {
    MOST_LABELS = 30,
    REQUIRED_LABELS = 2, /* __name__ and service_name */
    LONGEST_LABEL_NAME = 1024,
    LONGEST_LABEL_VALUE = 2048,
    BYTES_PER_SECOND = 3 << 20, /* its limit is 4 MiB, counted before compression */
};

/* Pyroscope accepts times from an hour ago to ten minutes ahead. We leave a margin for retries, and
 * for clocks that differ. */
#define OLDEST_NS (55 * 60 * NS_PER_SECOND)
#define NEWEST_NS (5 * 60 * NS_PER_SECOND)

struct packer {
    struct series series;
    struct label labels[MOST_LABELS];
    size_t label_count;
    char hostname[HOST_NAME_MAX + 1];
    int64_t start_ns; /* 0 to date each part with the present */
    parcel_list *parcels;
};

static bool is_label_name(struct str name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!series_name_allows(name.data[i]))
            return false;
    return name.size <= LONGEST_LABEL_NAME && !isdigit((unsigned char)name.data[0]) &&
           !str_starts_with(name, STR("__"));
}

static bool is_label_value(struct str value)
{
    return value.size <= LONGEST_LABEL_VALUE && utf8_is_valid(value);
}

static struct error *check(const struct packing *packing)
{
    if (!is_label_value(packing->service))
        return error_new("Pyroscope takes a service name of up to 2,048 bytes of UTF-8");
    if (packing->labels.count > MOST_LABELS - REQUIRED_LABELS)
        return error_new("there are %zu labels, and Pyroscope has room for %d",
                         packing->labels.count, MOST_LABELS - REQUIRED_LABELS);
    vector_each (label, &packing->labels) {
        if (str_equal(label->key, STR("service_name")))
            return error_new("set the label 'service_name' with --service");
        if (!is_label_name(label->key))
            return error_new("Pyroscope takes no label named '%.*s': use letters, digits and '_', "
                             "starting with neither a digit nor '__'",
                             STR_ARG(label->key));
        if (!label->value.size || !is_label_value(label->value))
            return error_new("the label '%.*s' needs a value of 1 to 2,048 bytes of UTF-8",
                             STR_ARG(label->key));
    }
    return NULL;
}

static bool has_room_for(const struct packer *packer, struct str key)
{
    for (size_t i = 0; i < packer->label_count; i++)
        if (str_equal(packer->labels[i].key, key))
            return false;
    return packer->label_count + packer->series.sample_label_count < MOST_LABELS;
}

/* If a key is offered twice, the first value is kept. */
static void offer_label(struct packer *packer, struct str key, struct str value)
{
    if (value.size && has_room_for(packer, key))
        packer->labels[packer->label_count++] = (struct label){key, value};
}

static void offer_sample_label(struct packer *packer, struct str key)
{
    if (has_room_for(packer, key))
        packer->series.sample_labels[packer->series.sample_label_count++] = key;
}

/* Labels are offered from the most important down, as the user's may leave no room for ours.
 * Process and thread ids are never sent: each would be a series, and a tenant may have only
 * 5,000. */
static void choose_labels(struct packer *packer)
{
    const struct packing *packing = packer->series.packing;
    offer_label(packer, STR("__name__"), packer->series.name);
    offer_label(packer, STR("service_name"), packing->service);
    offer_label(packer, STR("service_name"),
                str_take(profile_fact(packer->series.tree, STR("program")), NAME_MAX));
    offer_label(packer, STR("service_name"), STR("xhstack"));
    vector_each (label, &packing->labels)
        offer_label(packer, label->key, label->value);
    /* Without this, Pyroscope would take the allocations for running totals, and subtract those of
     * the previous profile. */
    if (packer->series.is_memory)
        offer_label(packer, STR("__delta__"), STR("false"));
    if (packer->series.tree->estimated)
        offer_label(packer, STR("estimated"), STR("true"));
    if (packing->label_paths)
        offer_sample_label(packer, STR("path"));
    if (gethostname(packer->hostname, sizeof packer->hostname) == 0)
        offer_label(packer, STR("hostname"), str_of(packer->hostname));
    offer_sample_label(packer, STR("thread"));
}

static int64_t choose_start(const struct profile *tree, const struct packing *packing)
{
    int64_t now = clock_ns(CLOCK_REALTIME), start = tree->start_ns;
    if (start && (packing->keep_time || (start > now - OLDEST_NS && start < now + NEWEST_NS)))
        return start;
    if (start)
        warnings_add(packing->warnings,
                     "Pyroscope takes only profiles of the last hour, so others are sent as of "
                     "now; --keep-time sends their own time");
    return 0;
}

static int64_t time_of_part(const struct packer *packer)
{
    struct id_map *taken = packer->series.packing->taken_times;
    if (packer->start_ns)
        return taken_times_take(taken, packer->start_ns);
    /* Don't run ahead of the clock, into the times that the next `push` will use. */
    nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    return taken_times_take(taken, clock_ns(CLOCK_REALTIME));
}

static void write_random_uuid(struct json_writer *writer)
{
    uint16_t words[8] = {0};
    if (getrandom(words, sizeof words, 0) != sizeof words)
        memcpy(words, &(int64_t){clock_ns(CLOCK_REALTIME)}, sizeof(int64_t));
    char text[sizeof "00000000-0000-4000-8000-000000000000"];
    snprintf(text, sizeof text, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", words[0], words[1],
             words[2], words[3] & 0xfff, (words[4] & 0x3fff) | 0x8000, words[5], words[6],
             words[7]);
    jw_string(writer, str_of(text));
}

static void write_request(const struct packer *packer, struct str base64, FILE *stream)
{
    struct json_writer writer = {.stream = stream};
    jw_open(&writer, '{');
    jw_open(jw_key(&writer, "series"), '[');
    jw_open(&writer, '{');
    jw_open(jw_key(&writer, "labels"), '[');
    for (size_t i = 0; i < packer->label_count; i++) {
        jw_open(&writer, '{');
        jw_string(jw_key(&writer, "name"), packer->labels[i].key);
        jw_string(jw_key(&writer, "value"), packer->labels[i].value);
        jw_close(&writer, '}');
    }
    jw_close(&writer, ']');
    jw_open(jw_key(&writer, "samples"), '[');
    jw_open(&writer, '{');
    write_random_uuid(jw_key(&writer, "ID"));
    jw_string(jw_key(&writer, "rawProfile"), base64);
    for (const char *bracket = "}]}]}"; *bracket; bracket++)
        jw_close(&writer, *bracket);
}

static uint64_t count_samples(const struct profile *part)
{
    int metric = profile_find_metric(part, METRIC_SAMPLES);
    uint64_t total = 0;
    for (size_t i = 0; metric >= 0 && i < part->samples.count; i++)
        total += (uint64_t)profile_values(part, i)[metric];
    return total;
}

static struct error *add_parcel(struct packer *packer, const struct profile *part, struct str pprof)
{
    struct buffer gzipped = {0}, base64 = {0};
    struct error *error = gzip_compress(pprof, &gzipped);
    if (!error) {
        struct parcel parcel = {.samples = count_samples(part),
                                .gap_ns = (int64_t)pprof.size * NS_PER_SECOND / BYTES_PER_SECOND};
        FILE *stream = parcel_open_body(&parcel);
        base64_append(&base64, buffer_str(&gzipped));
        write_request(packer, buffer_str(&base64), stream);
        fclose(stream);
        vector_push(packer->parcels, parcel);
    }
    buffer_deinit(&gzipped);
    buffer_deinit(&base64);
    return error;
}

/* Halves the range until it fits. */
static struct error *pack_range(struct packer *packer, size_t first, size_t count)
{
    struct profile part;
    struct buffer pprof = {0};
    struct error *error = series_part(&packer->series, first, count, &part);
    part.start_ns = time_of_part(packer);
    if (!error)
        error = pprof_encode(
            &part, &(struct pprof_options){.period_type = packer->series.period_type}, &pprof);
    bool fits = pprof.size <= packer->series.packing->most_bytes || count == 1;
    if (!error && fits)
        error = add_parcel(packer, &part, buffer_str(&pprof));
    profile_deinit(&part);
    buffer_deinit(&pprof);
    if (error || fits)
        return error;
    error = pack_range(packer, first, count / 2);
    return error ? error : pack_range(packer, first + count / 2, count - count / 2);
}

static struct error *pack_tree(const struct profile *tree, const struct packing *packing,
                               parcel_list *parcels)
{
    struct packer packer = {.start_ns = choose_start(tree, packing), .parcels = parcels};
    series_init(&packer.series, tree, packing);
    choose_labels(&packer);
    struct error *error =
        packer.series.column_count ? NULL : error_new("it has no metric that Pyroscope can show");
    for (size_t first = 0; !error && first < tree->samples.count; first += packing->most_stacks) {
        size_t left = tree->samples.count - first;
        error =
            pack_range(&packer, first, left < packing->most_stacks ? left : packing->most_stacks);
    }
    series_deinit(&packer.series);
    return error;
}

static struct error *pack(const struct profile *profile, const struct packing *packing,
                          parcel_list *parcels)
{
    if (profile->shape == PROFILE_TREE)
        return pack_tree(profile, packing, parcels);
    struct profile tree;
    struct error *error = profile_to_tree(profile, &tree);
    if (!error)
        error = pack_tree(&tree, packing, parcels);
    profile_deinit(&tree);
    return error;
}

/* Pyroscope answers "{}". A web page means that the path isn't that of the API. */
static bool confirms(struct str reply)
{
    return !str_starts_with(str_trim(reply), STR("<"));
}

const struct protocol pyroscope_protocol = {
    .name = "Pyroscope",
    .path = "/push.v1.PusherService/Push",
    .check = check,
    .pack = pack,
    .confirms = confirms,
};
