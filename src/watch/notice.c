#include "watch/notice.h"

#include "base/clock.h"
#include "base/json_writer.h"
#include "base/text.h"

static struct buffer copy_of(const struct buffer *text)
{
    struct buffer copy = {0};
    buffer_append(&copy, buffer_str(text));
    return copy;
}

void notice_copy(const struct notice *notice, struct notice *copy)
{
    *copy = *notice;
    copy->thread_name = copy_of(&notice->thread_name);
    copy->request = copy_of(&notice->request);
    copy->cause = (struct cause){.words = copy_of(&notice->cause.words),
                                 .length_ns = notice->cause.length_ns};
    vector_each (frame, &notice->cause.frames)
        vector_push(&copy->cause.frames, xstrdup(*frame));
}

void cause_deinit(struct cause *cause)
{
    buffer_deinit(&cause->words);
    vector_each (frame, &cause->frames)
        free(*frame);
    vector_deinit(&cause->frames);
    *cause = (struct cause){0};
}

void notice_deinit(struct notice *notice)
{
    buffer_deinit(&notice->thread_name);
    buffer_deinit(&notice->request);
    cause_deinit(&notice->cause);
}

static double seconds_of(int64_t ns)
{
    return (double)ns / NS_PER_SECOND;
}

struct length_text length_text(int64_t length_ns)
{
    struct length_text result;
    double seconds = seconds_of(length_ns);
    if (seconds < 0.9995)
        snprintf(result.text, sizeof result.text, "%.0f ms", seconds * 1000);
    else if (seconds < 600)
        snprintf(result.text, sizeof result.text, "%.1f s", seconds);
    else
        snprintf(result.text, sizeof result.text, "%.0f min", seconds / 60);
    return result;
}

static void write_subject(const struct notice *notice, FILE *stream)
{
    bool lasts = notice->outcome == OUTCOME_LASTING;
    if (notice->request.size) {
        text_print(stream, buffer_str(&notice->request));
        fputs(lasts ? " has taken" : " took", stream);
    } else {
        text_print(stream, buffer_str(&notice->thread_name));
        fprintf(stream, " %d %s", notice->tid, lasts ? "has stalled for" : "stalled for");
    }
}

static void write_text(const struct notice *notice, const char *profile_path, FILE *stream)
{
    static const char *const endings[] = {[OUTCOME_ENDED] = "",
                                          [OUTCOME_LASTING] = " so far",
                                          [OUTCOME_EXITED] = ", until its process ended"};
    time_t seconds = notice->start_ns / NS_PER_SECOND;
    struct tm time;
    localtime_r(&seconds, &time);
    fprintf(stream, "%02d:%02d:%02d ", time.tm_hour, time.tm_min, time.tm_sec);
    write_subject(notice, stream);
    fprintf(stream, " %s%s: ", length_text(notice->length_ns).text, endings[notice->outcome]);
    if (notice->explained_ns < notice->length_ns)
        fprintf(stream, "of the first %s, ", length_text(notice->explained_ns).text);
    fprintf(stream, "%s %.*s (", length_text(notice->cause.length_ns).text,
            STR_ARG(buffer_str(&notice->cause.words)));
    text_print(stream, str_of(profile_path ? profile_path : "not saved"));
    fputs(")\n", stream);
}

static void write_json(const struct notice *notice, const char *profile_path, const char *dump_path,
                       FILE *stream)
{
    static const char *const outcomes[] = {
        [OUTCOME_ENDED] = "ended", [OUTCOME_LASTING] = "lasting", [OUTCOME_EXITED] = "exited"};
    struct json_writer json = {.stream = stream};
    jw_open(&json, '{');
    jw_double(jw_key(&json, "time"), seconds_of(notice->start_ns));
    jw_double(jw_key(&json, "seconds"), seconds_of(notice->length_ns));
    jw_string(jw_key(&json, "outcome"), str_of(outcomes[notice->outcome]));
    jw_int(jw_key(&json, "pid"), notice->pid);
    jw_int(jw_key(&json, "tid"), notice->tid);
    jw_optional(&json, "thread", buffer_str(&notice->thread_name));
    jw_optional(&json, "request", buffer_str(&notice->request));
    jw_string(jw_key(&json, "cause"), buffer_str(&notice->cause.words));
    jw_double(jw_key(&json, "cause_seconds"), seconds_of(notice->cause.length_ns));
    jw_open(jw_key(&json, "frames"), '[');
    vector_each (frame, &notice->cause.frames)
        jw_string(&json, str_of(*frame));
    jw_close(&json, ']');
    jw_optional(&json, "file", str_of(profile_path));
    jw_optional(&json, "dump", str_of(dump_path));
    jw_close(&json, '}');
    fputc('\n', stream);
}

void notice_write(const struct notice *notice, enum notice_format format, const char *profile_path,
                  const char *dump_path, FILE *stream)
{
    if (format == NOTICE_JSON)
        write_json(notice, profile_path, dump_path, stream);
    else
        write_text(notice, profile_path, stream);
}
