#include "report/runs.h"

#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/parts.h"

/* In a narrow terminal, the columns with the highest rank are dropped first. */
enum { RANK_STATUS = 1, RANK_MEMORY, RANK_ID };

typedef VECTOR(const struct listed_run *) run_rows;

bool run_order_named(struct str name, enum run_order *order)
{
    static const char *const names[] = {
        [RUNS_BY_TIME] = "time",
        [RUNS_BY_DURATION] = "duration wt",
        [RUNS_BY_PATH] = "path name",
        [RUNS_BY_STATUS] = "status",
        [RUNS_BY_MEMORY] = "memory peak_memory pmu",
    };
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        *order = (enum run_order)i;
        if (name.size == 0 || str_is_one_of(name, names[i]))
            return true;
    }
    return false;
}

static run_rows matching(const struct run_list *list, struct str match)
{
    run_rows rows = {0};
    vector_each (run, &list->runs)
        if (!match.size || str_contains(run_fact(run, STR("path")), match) ||
            str_contains(run_fact(run, STR("job")), match))
            vector_push(&rows, run);
    return rows;
}

static size_t shown_of(size_t count, const struct report_options *options)
{
    return options->limit && options->limit < count ? options->limit : count;
}

static struct figure text_figure(struct str text)
{
    struct figure figure = {"-"};
    struct buffer printable = {0};
    append_fitted(&printable, text, sizeof figure.text - 1);
    if (printable.size)
        snprintf(figure.text, sizeof figure.text, "%s", buffer_c_string(&printable));
    buffer_deinit(&printable);
    return figure;
}

static struct figure known_figure(int64_t value, enum unit unit)
{
    return value ? figure_of((double)value, unit) : (struct figure){"-"};
}

static struct figure time_figure(int64_t start_ns)
{
    struct figure figure = {"-"};
    struct tm parts;
    if (start_ns && gmtime_r(&(time_t){start_ns / NS_PER_SECOND}, &parts))
        strftime(figure.text, sizeof figure.text, "%F %T", &parts);
    return figure;
}

/* "GET /index.php?title&action (fatal error)", or a job's name. */
static struct str describe(const struct listed_run *run, struct arena *arena)
{
    struct str job = run_fact(run, STR("job")), path = run_fact(run, STR("path"));
    struct str method = run_fact(run, STR("method")), keys = run_fact(run, FACT_QUERY_KEYS);
    struct str signal = run_fact(run, FACT_SIGNAL);
    const char *ending = run_fact(run, FACT_FATAL).size ? " (fatal error)"
                         : signal.size ? arena_printf(arena, " (signal %.*s)", STR_ARG(signal)).data
                                       : "";
    if (job.size)
        return arena_printf(arena, "job %.*s%s", STR_ARG(job), ending);
    if (!path.size)
        return arena_printf(arena, "%.*s%s", STR_ARG(str_basename(run->file)), ending);
    return arena_printf(arena, "%.*s%s%.*s%s%.*s%s", STR_ARG(method), method.size ? " " : "",
                        STR_ARG(path), keys.size ? "?" : "", STR_ARG(keys), ending);
}

static bool any_has(const run_rows *rows, struct str key)
{
    vector_each (run, rows)
        if (run_fact(*run, key).size)
            return true;
    return false;
}

static void print_table(const run_rows *rows, size_t shown, const struct view *view)
{
    bool has_status = any_has(rows, FACT_STATUS), has_memory = any_has(rows, FACT_PEAK_MEMORY);
    struct table table = {.name_title = "request"};
    table_add_column(&table, RANK_ESSENTIAL, "started (UTC)");
    table_add_column(&table, RANK_ESSENTIAL, "duration");
    if (has_status)
        table_add_column(&table, RANK_STATUS, "status");
    if (has_memory)
        table_add_column(&table, RANK_MEMORY, "peak memory");
    table_add_column(&table, RANK_ID, "run");
    for (size_t i = 0; i < shown; i++) {
        const struct listed_run *run = rows->items[i];
        struct str name = str_basename(run->file);
        table_add_figure(&table, time_figure(run->start_ns));
        table_add_figure(&table, known_figure(run->duration_ns, UNIT_NANOSECONDS));
        if (has_status)
            table_add_figure(&table, text_figure(run_fact(run, FACT_STATUS)));
        if (has_memory)
            table_add_figure(&table, known_figure(run_number(run, FACT_PEAK_MEMORY), UNIT_BYTES));
        table_add_figure(&table, text_figure(str_next(&name, '.')));
        table_end_row(&table, describe(run, &table.arena),
                      run_fact(run, FACT_FATAL).size ? TINT_WORSE : TINT_NONE);
    }
    table_print(&table, view);
    table_deinit(&table);
}

void report_runs_text(const struct run_list *list, const struct report_options *options,
                      const struct view *view)
{
    run_rows rows = matching(list, options->match);
    if (rows.count == 0) {
        view_paragraph(view, TINT_NONE, "No run's path or job matches.");
        return;
    }
    size_t shown = shown_of(rows.count, options);
    print_table(&rows, shown, view);
    report_print_rest(view, shown, rows.count, "runs");

    const struct listed_run *slowest = rows.items[0];
    vector_each (run, &rows)
        if ((*run)->duration_ns > slowest->duration_ns)
            slowest = *run;
    /* Not wrapped, so that it can be copied. */
    view_print(view, TINT_FAINT, STR("The slowest is in "));
    view_print(view, TINT_FAINT, slowest->file);
    fputc('\n', view->stream);
    vector_deinit(&rows);
}

/* The members are named as in a ".meta" file. */
static void write_run(const struct listed_run *run, struct json_writer *json)
{
    static const char *const texts[] = {"method", "path", "host", "script", "measured"};
    static const char *const numbers[] = {"pid", "status", "signal", "peak_memory"};
    jw_open(json, '{');
    jw_string(jw_key(json, "file"), run->file);
    if (run->start_ns > 0) {
        /* jw_double would round the microseconds off. */
        jw_int(jw_key(json, "time"), run->start_ns / NS_PER_SECOND);
        fprintf(json->stream, ".%06d", (int)(run->start_ns % NS_PER_SECOND / NS_PER_US));
    }
    if (run->duration_ns)
        jw_int(jw_key(json, "duration_us"), run->duration_ns / NS_PER_US);
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        jw_optional(json, texts[i], run_fact(run, str_of(texts[i])));
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        if (run_fact(run, str_of(numbers[i])).size)
            jw_int(jw_key(json, numbers[i]), run_number(run, str_of(numbers[i])));
    /* A run that doesn't tell its memory is from a time when its ending wasn't saved either. */
    if (run_fact(run, FACT_FATAL).size || run_fact(run, FACT_PEAK_MEMORY).size)
        jw_bool(jw_key(json, "fatal"), run_fact(run, FACT_FATAL).size > 0);

    jw_open(jw_key(json, "query_keys"), '[');
    for (struct str keys = run_fact(run, FACT_QUERY_KEYS); keys.size;)
        jw_string(json, str_next(&keys, '&'));
    jw_close(json, ']');
    jw_open(jw_key(json, "labels"), '{');
    for (size_t i = 0; i < run->facts.count; i++) {
        struct label fact = run->facts.labels[i];
        if (!str_is_one_of(fact.key, "method path host script measured pid status signal "
                                     "peak_memory fatal query_keys"))
            jw_string(jw_key_str(json, fact.key), fact.value);
    }
    jw_close(json, '}');
    jw_close(json, '}');
}

void report_runs_json(const struct run_list *list, const struct report_options *options,
                      FILE *stream)
{
    struct json_writer json = {.stream = stream};
    run_rows rows = matching(list, options->match);
    jw_open(&json, '{');
    jw_int(jw_key(&json, "total"), (int64_t)rows.count);
    jw_open(jw_key(&json, "runs"), '[');
    for (size_t i = 0; i < shown_of(rows.count, options); i++)
        write_run(rows.items[i], &json);
    jw_close(&json, ']');
    jw_close(&json, '}');
    fputc('\n', stream);
    vector_deinit(&rows);
}
