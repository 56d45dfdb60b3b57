#include "formats/stacklog/dates.h"

#include "base/clock.h"
#include "formats/io/parse.h"

enum { EPOCH_DIGITS = 10, FRACTION_DIGITS = 9, LONGEST_DATE = 80 };

void log_dates_deinit(struct log_dates *dates)
{
    stack_times_deinit(&dates->times);
    vector_deinit(&dates->used_lines);
}

static int64_t fraction_ns(struct str digits)
{
    int64_t sum_ns = 0, place = NS_PER_SECOND;
    for (size_t i = 0; i < digits.size; i++)
        sum_ns += (place /= 10) * (digits.data[i] - '0');
    return sum_ns;
}

/* The parsers return 0 for what is not a time. */
static int64_t time_of(int64_t seconds, struct str fraction)
{
    return seconds > 0 && seconds <= UINT32_MAX ? seconds * NS_PER_SECOND + fraction_ns(fraction)
                                                : 0;
}

/* "1772529247.25", alone or after "TS". pt-pmp puts the nanoseconds before the seconds. */
static int64_t parse_epoch(struct str text)
{
    bool is_marked = str_consume(&text, STR("TS "));
    struct str first = take_digits(&text);
    struct str second = str_consume(&text, STR(".")) ? take_digits(&text) : STR("");
    bool is_reversed = is_marked && first.size == FRACTION_DIGITS;
    struct str whole = is_reversed ? second : first;
    uint64_t seconds;
    if (whole.size != EPOCH_DIGITS || (text.size && !is_marked) || !str_to_u64(whole, 10, &seconds))
        return 0;
    return time_of((int64_t)seconds, is_reversed ? first : second);
}

/* What may follow the time of day: a fraction, a zone, and the year unless that came earlier.
 * A zone's name is ambiguous, so any but UTC is taken to be the local one. */
static int64_t finish_date(struct tm parts, const char *rest)
{
    struct str text = str_of(rest);
    bool has_fraction = str_consume(&text, STR(".")) || str_consume(&text, STR(","));
    struct str fraction = has_fraction ? take_digits(&text) : STR("");
    text = skip_blanks(text);
    struct tm zone = {0};
    const char *after = strptime(text.data, "%z", &zone);
    bool is_absolute = after || str_starts_with(text, STR("UTC"));
    rest = after ? after : text.data + strspn(text.data, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (parts.tm_year == 0)
        rest = strptime(rest, " %Y", &parts);
    if (!rest || *rest)
        return 0;
    return time_of(is_absolute ? timegm(&parts) - zone.tm_gmtoff : mktime(&parts), fraction);
}

static int64_t parse_date(struct str text)
{
    static const char *const layouts[] = {
        "%a %b %d %I:%M:%S %p", "%a %b %d %T",     "%a %d %b %Y %I:%M:%S %p",
        "%a %d %b %Y %T",       "%a, %d %b %Y %T", "%Y-%m-%dT%T",
        "%Y-%m-%d %T",
    };
    if (!str_contains(text, STR(":")))
        return 0;
    char *line = str_dup(text);
    int64_t time_ns = 0;
    for (size_t i = 0; !time_ns && i < ARRAY_SIZE(layouts); i++) {
        struct tm parts = {.tm_isdst = -1};
        const char *rest = strptime(line, layouts[i], &parts);
        time_ns = rest ? finish_date(parts, rest) : 0;
    }
    free(line);
    return time_ns;
}

int64_t log_date_parse(struct str text)
{
    static const char ornaments[] = "=-*#[] ";
    while (text.size && is_one_of(text.data[0], ornaments))
        text = str_drop(text, 1);
    while (text.size && is_one_of(text.data[text.size - 1], ornaments))
        text.size--;
    if (text.size < EPOCH_DIGITS || text.size > LONGEST_DATE)
        return 0;
    int64_t time_ns = parse_epoch(text);
    return time_ns ? time_ns : parse_date(text);
}

void log_dates_read(struct log_dates *dates, struct str text, uint64_t line)
{
    int64_t time_ns = log_date_parse(text);
    if (time_ns)
        dates->last = (struct log_date){time_ns, line};
}

static int32_t id_in(const struct label_set *labels, struct str key)
{
    uint64_t id;
    return str_to_u64(label_set_value(labels, key), 10, &id) && id <= INT32_MAX ? (int32_t)id : 0;
}

void log_dates_use(struct log_dates *dates, struct log_date date, struct profile *profile,
                   uint32_t sample)
{
    const struct label_set *labels =
        &profile->label_sets.items[profile->samples.items[sample].label_set];
    uint32_t thread =
        time_log_thread(&profile->log, id_in(labels, STR("pid")), id_in(labels, STR("tid")),
                        label_set_value(labels, STR("thread")));
    if (thread == dates->used_lines.count)
        vector_push(&dates->used_lines, 0);
    if (dates->used_lines.items[thread] == date.line)
        return;
    dates->used_lines.items[thread] = date.line;
    if (!dates->first_ns)
        dates->first_ns = date.time_ns;
    dates->time_passes |= date.time_ns != dates->first_ns;
    stack_times_add(&dates->times,
                    (struct timed_stack){
                        .time_ns = date.time_ns, .sample = sample, .thread = thread, .uri = NO_ID});
}

void log_dates_apply(struct log_dates *dates, struct profile *profile)
{
    dates->times.has_wall_clock = true;
    if (dates->time_passes)
        stack_times_apply(&dates->times, profile);
}
