/* JSON documents, one or many to a file: xhprof's array, xhstack's dumps, and speedscope's files.
 */
#include <inttypes.h>

#include "base/text.h"
#include "formats/io/limits.h"
#include "formats/io/parse.h"
#include "formats/io/terminal_text.h"
#include "formats/io/thread_stacks.h"
#include "formats/json/dump.h"
#include "formats/json/speedscope_reader.h"
#include "formats/xhprof/document.h"
#include "formats/xhprof/export.h"

struct json_reader {
    struct input_file *input;
    uint64_t line; /* the number of the next line, counting from 1 */
    struct buffer text;
    struct profile dumps; /* all the dumps in the file, added up as one run */
    struct log_dates dump_dates;
};

/* Finds where a document ends, and whether it is within the limits, before Jansson builds it. */
struct scan {
    size_t size, depth, values;
    bool in_string, escaped, ended;
    uint64_t newlines;
};

static void scan_string(struct scan *scan, char byte)
{
    scan->in_string = byte != '"' || scan->escaped;
    scan->escaped = byte == '\\' && !scan->escaped;
    /* A JSON string can't hold a newline. Stop here, and let Jansson report the error. */
    scan->ended = byte == '\n';
}

static void scan_more(struct scan *scan, struct str text)
{
    for (; scan->size < text.size && !scan->ended; scan->size++) {
        char byte = text.data[scan->size];
        if (scan->in_string)
            scan_string(scan, byte);
        else if (byte == '"')
            scan->in_string = true;
        else if (byte == '{' || byte == '[')
            scan->ended = ++scan->depth > MAX_NESTING || ++scan->values > MAX_DOCUMENT_VALUES;
        else if (byte == '}' || byte == ']')
            scan->ended = --scan->depth == 0;
        else if (byte == ',')
            scan->ended = ++scan->values > MAX_DOCUMENT_VALUES;
        else if (byte == '\n')
            scan->newlines++;
    }
}

static struct error *check_limits(const struct scan *scan)
{
    if (scan->depth > MAX_NESTING)
        return error_coded(EFBIG, "nested deeper than %d levels, the limit", MAX_NESTING);
    if (scan->values > MAX_DOCUMENT_VALUES)
        return error_coded(EFBIG, "a document has more than %s values, the limit",
                           grouped(MAX_DOCUMENT_VALUES).text);
    return scan->size > MAX_DOCUMENT_SIZE ? document_too_large() : NULL;
}

static struct error *parse(struct json_reader *reader, const struct scan *scan, struct str text,
                           json_t **document)
{
    json_error_t failure;
    const size_t flags = JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES;
    *document = json_loadb(text.data, text.size, flags, &failure);
    if (!*document && json_error_code(&failure) == json_error_null_byte_in_key) {
        text = with_replaced(text, STR("\\u0000"), STR(NUL_STAND_IN_ESCAPE), &reader->text);
        *document = json_loadb(text.data, text.size, flags, &failure);
    }
    if (*document)
        return NULL;
    uint64_t line = reader->line + (uint64_t)(failure.line > 0 ? failure.line - 1 : 0);
    if (!scan->ended && (size_t)failure.position + 8 >= text.size)
        return error_new("cut off at line %" PRIu64 ", column %d; was it still being written?",
                         line, failure.column);
    struct buffer cause = {0};
    text_append_printable(&cause, str_of(failure.text));
    struct error *error = error_new("line %" PRIu64 ", column %d: bad JSON: %s", line,
                                    failure.column, buffer_c_string(&cause));
    buffer_deinit(&cause);
    return error;
}

static struct error *read_document(struct json_reader *reader, struct profile_sink *sink)
{
    struct scan scan = {0};
    struct str text;
    while ((text = input_file_peek(reader->input, scan.size + 1)).size > scan.size && !scan.ended &&
           scan.size <= MAX_DOCUMENT_SIZE)
        scan_more(&scan, text);
    struct error *error = check_limits(&scan);
    if (error)
        return error_context(error, "line %" PRIu64, reader->line + scan.newlines);

    json_t *document;
    if ((error = parse(reader, &scan, str_take(text, scan.size), &document)))
        return error;
    struct input_file *input = reader->input;
    bool had_bad_run = input->bad_runs;
    if (dump_json_recognise(document))
        error = dump_json_add(document, &reader->dumps, &reader->dump_dates);
    else if (speedscope_recognise(document))
        error = speedscope_deliver(document, input, sink);
    else
        error = xhprof_document_deliver(document, input, sink);
    if (!had_bad_run)
        input->first_bad_run = error_context(input->first_bad_run, "line %" PRIu64, reader->line);
    error = error_context(error, "line %" PRIu64, reader->line);
    json_decref(document);
    input_file_skip(reader->input, scan.size);
    reader->line += scan.newlines;
    return error;
}

/* A bracket alone proves nothing, since logs start with one too: "[New LWP 812]", "[root@db1 ~]#",
 * "[2026-03-03 10:14:07]". */
static bool starts_document(struct str text)
{
    if (text.size == 0 || (text.data[0] != '{' && text.data[0] != '['))
        return false;
    struct str rest = str_trim(str_drop(text, 1));
    return rest.size == 0 || is_one_of(rest.data[0], text.data[0] == '{' ? "\"}" : "\"]{[");
}

/* White space may stand between documents, and so may a line with a prompt, a date or a Markdown
 * fence. Returns the size of such filler at the start of `text`, or 0. */
static size_t filler_size(struct str text)
{
    if (text.data[0] == '\n' || text.data[0] == '\r' || is_blank(text.data[0]))
        return 1;
    if (str_starts_with(text, UTF8_BOM))
        return UTF8_BOM.size;
    if (starts_document(text))
        return 0;
    struct str line = str_next(&text, '\n');
    bool is_filler =
        !str_contains(line, STR("\":")) &&
        (terminal_is_prompt(line) || terminal_is_fence(line) || terminal_has_date(line));
    return is_filler ? line.size : 0;
}

static bool recognise(struct str start)
{
    for (size_t size; start.size && (size = filler_size(start));)
        start = str_drop(start, size);
    return starts_document(start);
}

static struct error *read_documents(struct json_reader *reader, struct profile_sink *sink)
{
    enum { LOOKAHEAD = 4096 };
    struct error *error = NULL;
    for (struct str text;
         !error && (text = str_take(input_file_peek(reader->input, LOOKAHEAD), LOOKAHEAD)).size;) {
        size_t filler = filler_size(text);
        reader->line += text.data[0] == '\n';
        if (filler)
            input_file_skip(reader->input, filler);
        else if (starts_document(text))
            error = read_document(reader, sink);
        else
            error = error_new("line %" PRIu64 ": expected a JSON object, but found %s",
                              reader->line, quoted(str_next(&text, '\n')).text);
    }
    return error;
}

static struct error *read_json(struct input_file *input, struct profile_sink *sink)
{
    struct json_reader reader = {.input = input, .line = 1};
    thread_stacks_init(&reader.dumps);
    struct error *error = read_documents(&reader, sink);
    log_dates_apply(&reader.dump_dates, &reader.dumps);
    if (!error && reader.dumps.samples.count)
        error = input_file_deliver(input, &reader.dumps, sink);
    profile_deinit(&reader.dumps);
    log_dates_deinit(&reader.dump_dates);
    buffer_deinit(&reader.text);
    return error;
}

static struct error *write_json(const struct profile *profile, const struct write_options *options,
                                FILE *stream)
{
    struct error *error =
        xhprof_write_json(profile, options->warnings, &(struct json_writer){.stream = stream});
    if (!error)
        putc('\n', stream);
    return error;
}

const struct format json_format = {
    .name = "json",
    .suffixes = (const char *const[]){".json", NULL},
    .recognise = recognise,
    .read = read_json,
    .write = write_json,
};
