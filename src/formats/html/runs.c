#include "formats/html/runs.h"

#include "base/text.h"

/* No further row or profile is begun once those before it take this many bytes. */
enum { ROOM_FOR_ROWS = 1 << 20, ROOM_FOR_PROFILES = 4 << 20 };

static struct str printable(struct str text, struct buffer *scratch)
{
    scratch->size = 0;
    text_append_printable(scratch, text);
    return buffer_str(scratch);
}

static void write_row(const struct listed_run *run, int64_t profile, struct json_writer *json)
{
    struct buffer text = {0};
    jw_open(json, '{');
    jw_string(jw_key(json, "file"), printable(str_basename(run->file), &text));
    jw_int(jw_key(json, "startMs"), run->start_ns / 1000000);
    jw_int(jw_key(json, "durationNs"), run->duration_ns);
    if (profile >= 0)
        jw_int(jw_key(json, "profile"), profile);
    jw_open(jw_key(json, "facts"), '{');
    for (size_t i = 0; i < run->facts.count; i++) {
        jw_key_str(json, printable(run->facts.labels[i].key, &text));
        jw_string(json, printable(run->facts.labels[i].value, &text));
    }
    jw_close(json, '}');
    jw_close(json, '}');
    buffer_deinit(&text);
}

struct error *html_write_runs(const struct run_list *list, struct json_writer *json,
                              profile_writer *write_profile, void *page)
{
    jw_open(jw_key(json, "runs"), '{');
    jw_int(jw_key(json, "count"), (int64_t)list->runs.count);

    struct error *error = NULL;
    int64_t profile_count = 0;
    long end = ftell(json->stream) + ROOM_FOR_PROFILES;
    jw_open(jw_key(json, "profiles"), '[');
    vector_each (run, &list->runs) {
        if (run->profile && !error && ftell(json->stream) < end) {
            error = write_profile(page, run->profile);
            profile_count++;
        }
    }
    jw_close(json, ']');

    end = ftell(json->stream) + ROOM_FOR_PROFILES;
    jw_open(jw_key(json, "paths"), '[');
    vector_each (sum, &list->paths)
        if (!error && ftell(json->stream) < end)
            error = write_profile(page, sum);
    jw_close(json, ']');

    int64_t next_profile = 0;
    end = ftell(json->stream) + ROOM_FOR_ROWS;
    jw_open(jw_key(json, "rows"), '[');
    vector_each (run, &list->runs)
        if (ftell(json->stream) < end)
            write_row(run, run->profile && next_profile < profile_count ? next_profile++ : -1,
                      json);
    jw_close(json, ']');
    jw_close(json, '}');
    return error;
}
