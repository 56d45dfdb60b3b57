#include "profile/source.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "profile/source_digest.h"

enum {
    LARGEST_FILE = 32 << 20,
    LONGEST_LINE = 400, /* in bytes; generated code may be all on one */
    TAB_STOP = 4,
    CONTEXT = 3,          /* lines shown on each side of a sampled one */
    LONGEST_STRETCH = 30, /* of lines without samples that is shown whole */
};

typedef VECTOR(struct str) text_lines;
typedef VECTOR(uint32_t) line_numbers;

void excerpt_deinit(struct excerpt *excerpt)
{
    vector_deinit(&excerpt->lines);
    arena_deinit(&excerpt->arena);
}

/* A profile may name any path, and reading a pipe or a device could block. */
static bool is_regular_file(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

/* Returns the file's path on this machine, or NULL. */
static const char *find_file(struct arena *arena, struct str recorded, const char *folder,
                             struct stat *status)
{
    if (!folder) {
        const char *path = arena_str(arena, recorded).data;
        return is_regular_file(path, status) ? path : NULL;
    }
    for (struct str ending = recorded; ending.size; str_next(&ending, '/')) {
        if (ending.size >= PATH_MAX || str_starts_with(ending, STR("/")) ||
            str_contains(ending, STR("../")))
            continue;
        const char *path = arena_printf(arena, "%s/%.*s", folder, STR_ARG(ending)).data;
        if (is_regular_file(path, status))
            return path;
    }
    return NULL;
}

static bool is_named_like_source(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && str_is_one_of(str_of(dot + 1),
                                "php phtml inc module theme install c h cc hh cpp hpp cxx hxx C H "
                                "tcc ipp inl ic def s S asm y yy l m mm rs go zig d f f90 swift");
}

static int compare_numbers(const void *left, const void *right)
{
    const uint32_t *a = left, *b = right;
    return COMPARE(*a, *b);
}

/* The function's first line and those with samples, in order. */
static line_numbers list_anchors(const struct line_table *table, uint32_t function)
{
    const struct function *known = &table->tree->functions.items[function];
    line_numbers anchors = {0};
    vector_each (line, &table->lines)
        if (line->function == function && line->number && str_equal(line->file, known->file))
            vector_push(&anchors, line->number);
    if (known->line && anchors.count)
        vector_push(&anchors, known->line);
    vector_sort(&anchors, compare_numbers);
    return anchors;
}

static size_t indentation(struct str line)
{
    size_t size = 0;
    while (size < line.size && (line.data[size] == ' ' || line.data[size] == '\t'))
        size++;
    return size;
}

/* A profile doesn't say where a function ends. It usually does at the next closing brace that is
 * indented no further than its first line. */
static uint32_t find_end(const text_lines *text, uint32_t first, uint32_t last_sampled)
{
    size_t depth = indentation(text->items[first - 1]);
    if (first == last_sampled && str_contains(text->items[first - 1], STR("}")))
        return first;
    for (uint32_t at = last_sampled; at <= text->count && at <= last_sampled + LONGEST_STRETCH;
         at++) {
        struct str line = text->items[at - 1];
        if (indentation(line) <= depth && str_starts_with(str_trim(line), STR("}")))
            return at;
    }
    return last_sampled + CONTEXT < text->count ? last_sampled + CONTEXT : (uint32_t)text->count;
}

static void add_lines(struct excerpt *excerpt, const text_lines *text, uint32_t first,
                      uint32_t last)
{
    struct buffer spaced = {0};
    for (uint32_t number = first; number <= last; number++) {
        struct str line = text->items[number - 1];
        line.size -= str_ends_with(line, STR("\r"));
        spaced.size = 0;
        for (size_t i = 0; i < line.size && i < LONGEST_LINE; i++) {
            if (line.data[i] == '\t')
                buffer_printf(&spaced, "%*s", (int)(TAB_STOP - spaced.size % TAB_STOP), "");
            else
                buffer_append_byte(&spaced, line.data[i]);
        }
        buffer_append(&spaced, line.size > LONGEST_LINE ? STR("...") : STR(""));
        vector_push(&excerpt->lines,
                    (struct source_line){number, arena_str(&excerpt->arena, buffer_str(&spaced))});
    }
    buffer_deinit(&spaced);
}

static void choose_lines(struct excerpt *excerpt, const text_lines *text,
                         const line_numbers *anchors)
{
    uint32_t start = anchors->items[0], previous = start;
    vector_each (anchor, anchors) {
        if (*anchor - previous > LONGEST_STRETCH) {
            add_lines(excerpt, text, start, previous + CONTEXT);
            start = *anchor - CONTEXT;
        }
        previous = *anchor;
    }
    add_lines(excerpt, text, start, find_end(text, anchors->items[0], previous));
}

/* Without a digest, the file's date is all there is to go by. That of a copy says nothing. */
static bool is_newer_than(const struct profile *profile, const struct stat *status)
{
    int64_t written_ns = status->st_mtim.tv_sec * NS_PER_SECOND + status->st_mtim.tv_nsec;
    return profile->start_ns && written_ns > profile->start_ns;
}

static void read_lines(struct excerpt *excerpt, const struct profile *profile, struct str recorded,
                       const char *folder, const line_numbers *anchors)
{
    struct arena *arena = &excerpt->arena;
    struct stat status;
    const char *path = find_file(arena, recorded, folder, &status);
    if (!path) {
        excerpt->caveat =
            arena_printf(arena, "%.*s is not %s%s; name the source's folder with --source-dir",
                         STR_ARG(recorded), folder ? "in " : "on this machine", folder ?: "");
        return;
    }
    /* A profile from elsewhere could name a private key, and have it put into a page. */
    if (!folder && !is_named_like_source(path) &&
        profile_source_digest(profile, recorded) == DIGEST_UNKNOWN) {
        excerpt->caveat = arena_printf(
            arena, "%s may not be source code; to show it, name its folder with --source-dir",
            path);
        return;
    }
    struct buffer contents = {0};
    /* The files of /proc claim to be empty, and reading some of them blocks. */
    int code = status.st_size ? file_read(path, LARGEST_FILE, &contents) : 0;
    text_lines text = {0};
    for (struct str rest = buffer_str(&contents); rest.size;)
        vector_push(&text, str_next(&rest, '\n'));

    enum source_fit fit = profile_check_source(profile, recorded, buffer_str(&contents));
    if (text.count == 0 || *vector_last(anchors) > text.count ||
        (fit == SOURCE_UNCHECKED && !folder && is_newer_than(profile, &status)))
        fit = SOURCE_CHANGED;
    if (code)
        excerpt->caveat = arena_printf(arena, "cannot read %s: %s", path, strerror(code));
    else if (fit == SOURCE_CHANGED)
        excerpt->caveat =
            arena_printf(arena,
                         "%s has changed since the code ran, so it is not shown; name "
                         "a folder with the version that ran, with --source-dir",
                         path);
    else
        choose_lines(excerpt, &text, anchors);
    if (excerpt->lines.count && fit == SOURCE_UNCHECKED)
        excerpt->caveat =
            arena_printf(arena, "the profile can't tell whether %s is the version that ran", path);
    vector_deinit(&text);
    buffer_deinit(&contents);
}

void excerpt_read(struct excerpt *excerpt, const struct line_table *table, uint32_t function,
                  const char *folder)
{
    struct str file = table->tree->functions.items[function].file;
    line_numbers anchors = list_anchors(table, function);
    if (file.size && anchors.count)
        read_lines(excerpt, table->tree, file, folder, &anchors);
    else
        excerpt->caveat = STR("the profile has no line of this function's source");
    vector_deinit(&anchors);
}
