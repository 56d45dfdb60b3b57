#include "formats/html/html.h"

#include "base/file.h"
#include "formats/html/data.h"
#include "formats/html/template.h"
#include "profile/metric.h"

static void put(struct str bytes, FILE *stream)
{
    fwrite(bytes.data, 1, bytes.size, stream);
}

/* Writes JSON so that it cannot end the script element around it. Only a "<" could do that, and in
 * JSON it occurs only inside strings, where it can be escaped. */
static void put_in_script(struct str json, FILE *stream)
{
    struct str before;
    while (str_cut(json, STR("<"), &before, &json)) {
        put(before, stream);
        put(STR("\\u003c"), stream);
    }
    put(json, stream);
}

static struct error *write_page(const struct page_content *content, FILE *stream)
{
    char *json = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&json, &size);
    if (!memory)
        return error_errno(errno, "cannot make the page");
    struct error *error = html_write_data(content, memory);
    bool failed = ferror(memory);
    if ((fclose(memory) != 0 || failed) && !error)
        error = error_errno(ENOMEM, "cannot make the page");
    if (!error) {
        put(html_before_profile, stream);
        put_in_script((struct str){json, size}, stream);
        put(html_after_profile, stream);
    }
    free(json);
    return error;
}

/* Puts the metric that is called `first`, if any is, before the others. */
static void set_metrics(struct page_content *content, const struct metric *metrics, size_t count,
                        struct str first)
{
    for (size_t i = 0; i < count; i++)
        if (str_equal(metrics[i].name, first))
            content->metrics[content->metric_count++] = metrics[i];
    for (size_t i = 0; i < count; i++)
        if (!str_equal(metrics[i].name, first))
            content->metrics[content->metric_count++] = metrics[i];
}

static struct error *write_html(const struct profile *profile, const struct write_options *options,
                                FILE *stream)
{
    size_t metric;
    struct error *error =
        options->metric.size ? profile_pick_metric(profile, options->metric, &metric) : NULL;
    if (error)
        return error;
    struct page_content content = {
        .title = options->title,
        .notes = profile->notes.items,
        .note_count = profile->notes.count,
        .profiles = profile,
        .runs = options->runs,
        .filter = options->filter,
        .with_source = options->with_source,
        .source_folder = options->source_folder,
        .warnings = options->warnings,
    };
    set_metrics(&content, profile->metrics, profile->metric_count, options->metric);
    return write_page(&content, stream);
}

struct error *html_write_diff(const struct diff *diff, const struct write_options *options,
                              const char *path)
{
    struct page_content content = {
        .title = options->title,
        .notes = diff->notes.items,
        .note_count = diff->notes.count,
        .profiles = diff->sums,
        .diff = diff,
        .filter = options->filter,
    };
    set_metrics(&content, diff->metrics, diff->metric_count, options->metric);

    struct output_file file;
    struct error *error = output_file_open(path, &file);
    if (error)
        return error;
    error = write_page(&content, file.stream);
    if (!error)
        return output_file_commit(&file);
    output_file_discard(&file);
    return error_context(error, "cannot write %s", path);
}

const struct format html_format = {
    .name = "html",
    .suffixes = (const char *const[]){".html", ".htm", NULL},
    .shows_runs = true,
    .write = write_html,
};
