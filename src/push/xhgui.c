/* XHGui's import API. Each run is one request, which holds xhprof's array and what is known of the
 * PHP request. */
#include <jansson.h>

#include "base/clock.h"
#include "formats/xhprof/export.h"
#include "push/protocol.h"

static struct str fact_or(const struct profile *profile, struct str key, struct str otherwise)
{
    struct str value = profile_fact(profile, key);
    return value.size ? value : otherwise;
}

/* XHGui's pages show SERVER, and never "env". */
static void write_label(struct label label, struct json_writer *writer)
{
    bool is_taken = str_is_one_of(label.key, "REQUEST_METHOD REQUEST_URI SCRIPT_FILENAME HTTP_HOST "
                                             "SERVER_NAME REQUEST_TIME REQUEST_TIME_FLOAT");
    char *key = xasprintf("%s%.*s", is_taken ? "LABEL_" : "", STR_ARG(label.key));
    jw_string(jw_key(writer, key), label.value);
    free(key);
}

static void write_server(const struct profile *profile, const struct packing *packing,
                         int64_t start_us, struct json_writer *writer)
{
    struct str host = profile_fact(profile, STR("host"));
    jw_open(writer, '{');
    jw_optional(writer, "REQUEST_METHOD", profile_fact(profile, STR("method")));
    jw_optional(writer, "REQUEST_URI", profile_fact(profile, STR("path")));
    jw_optional(writer, "SCRIPT_FILENAME", profile_fact(profile, STR("script")));
    jw_optional(writer, "HTTP_HOST", host);
    jw_optional(writer, "SERVER_NAME", packing->service.size ? packing->service : host);
    jw_int(jw_key(writer, "REQUEST_TIME"), start_us / 1000000);
    jw_double(jw_key(writer, "REQUEST_TIME_FLOAT"), (double)start_us / 1e6);
    vector_each (label, &packing->labels)
        write_label(*label, writer);
    jw_close(writer, '}');
}

static void write_meta(const struct profile *profile, const struct packing *packing,
                       struct json_writer *writer)
{
    int64_t start_us =
        (profile->start_ns ? profile->start_ns : clock_ns(CLOCK_REALTIME)) / NS_PER_US;
    /* XHGui lists runs by URL, so a run without one is listed under its script or its file. */
    struct str url = fact_or(profile, STR("path"),
                             fact_or(profile, STR("script"), profile_fact(profile, FACT_FILE)));
    jw_open(writer, '{');
    jw_string(jw_key(writer, "url"), url);
    jw_string(jw_key(writer, "simple_url"), url);
    jw_open(jw_key(writer, "get"), '{');
    jw_close(writer, '}');
    jw_open(jw_key(writer, "env"), '{');
    vector_each (label, &packing->labels)
        jw_string(jw_key_str(writer, label->key), label->value);
    jw_close(writer, '}');
    write_server(profile, packing, start_us, jw_key(writer, "SERVER"));
    jw_open(jw_key(writer, "request_ts_micro"), '{');
    jw_int(jw_key(writer, "sec"), start_us / 1000000);
    jw_int(jw_key(writer, "usec"), start_us % 1000000);
    jw_close(writer, '}');
    jw_close(writer, '}');
}

static struct error *pack(const struct profile *profile, const struct packing *packing,
                          parcel_list *parcels)
{
    struct parcel parcel = {0};
    struct json_writer writer = {.stream = parcel_open_body(&parcel)};
    jw_open(&writer, '{');
    struct error *error = xhprof_write_json(profile, packing->warnings, jw_key(&writer, "profile"));
    write_meta(profile, packing, jw_key(&writer, "meta"));
    jw_close(&writer, '}');
    fclose(writer.stream);
    if (error)
        buffer_deinit(&parcel.body);
    else
        vector_push(parcels, parcel);
    return error;
}

/* PHP may print warnings around the answer. */
static bool confirms(struct str reply)
{
    while (reply.size && reply.data[0] != '{')
        reply = str_drop(reply, 1);
    json_t *answer = json_loadb(reply.data, reply.size, JSON_DISABLE_EOF_CHECK, NULL);
    bool ok = json_is_true(json_object_get(answer, "ok"));
    json_decref(answer);
    return ok;
}

const struct protocol xhgui_protocol = {
    .name = "XHGui",
    .path = "/run/import",
    .token_parameter = "token",
    .pack = pack,
    .confirms = confirms,
};
