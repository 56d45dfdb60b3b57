#include "formats/xhprof/meta.h"

#include "base/clock.h"
#include "base/file.h"
#include "formats/io/directory.h"
#include "formats/io/json_value.h"
#include "formats/io/limits.h"
#include "formats/io/parse.h"

static struct str either(struct str first, struct str second)
{
    return first.size ? first : second;
}

static void set_fact(struct profile *profile, struct str key, struct str value)
{
    if (value.size)
        profile_set_fact(profile, key, value);
}

static double member_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    double number;
    return parse_real(json_text(value), &number) ? number : json_number_value(value);
}

static void set_time(double microseconds, int64_t *nanoseconds)
{
    if (microseconds > 0 && microseconds < 0x1p53)
        *nanoseconds = (int64_t)(microseconds + 0.5) * NS_PER_US;
}

void xhprof_meta_apply(const json_t *meta, struct profile *profile)
{
    static const struct {
        const char *fact, *server_variable;
    } facts[] = {
        {"method", "REQUEST_METHOD"}, {"host", "HTTP_HOST"}, {"script", "SCRIPT_FILENAME"}};
    const json_t *server = json_object_get(meta, "SERVER");
    for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
        set_fact(profile, str_of(facts[i].fact),
                 either(json_member_text(meta, facts[i].fact),
                        json_member_text(server, facts[i].server_variable)));

    /* Drop the query string: it may hold secrets, and it would stop runs of the same page from
     * being grouped. */
    struct str url = either(json_member_text(meta, "url"), json_member_text(server, "REQUEST_URI"));
    set_fact(profile, STR("path"), either(json_member_text(meta, "path"), str_next(&url, '?')));

    const json_t *stamp = json_object_get(meta, "request_ts_micro");
    set_time(member_number(server, "REQUEST_TIME_FLOAT") * 1e6, &profile->start_ns);
    set_time(member_number(stamp, "sec") * 1e6 + member_number(stamp, "usec"), &profile->start_ns);
    set_time(member_number(meta, "time") * 1e6, &profile->start_ns);
    set_time(member_number(meta, "duration_us"), &profile->duration_ns);
}

void xhprof_meta_read_beside(const struct input_file *input, struct warnings *warnings,
                             struct profile *profile)
{
    if (!input->is_named_file)
        return;
    char *path = xasprintf("%s" META_SUFFIX, input->name);
    struct buffer contents = {0};
    int code = file_read(path, MIB, &contents);
    if (code == 0) {
        json_error_t failure;
        json_t *meta = json_loadb(contents.data, contents.size, JSON_ALLOW_NUL, &failure);
        if (!meta)
            warnings_add(warnings, "ignored %s: bad JSON at byte %d", path, failure.position);
        xhprof_meta_apply(meta, profile);
        json_decref(meta);
    } else if (code != ENOENT && code != ENAMETOOLONG) {
        warnings_add(warnings, "ignored %s: %s", path, strerror(code));
    }
    buffer_deinit(&contents);
    free(path);
}
