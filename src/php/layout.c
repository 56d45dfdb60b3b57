#include "php/layout.h"

#include "base/file.h"

enum { LARGEST_FILE = 64 * 1024 };

static const struct php_layout table[] = {
#include "php/layout_table.inc"
};

static const struct field {
    const char *name;
    size_t offset;
} fields[] = {
#define DESCRIBE(name) {#name, offsetof(struct php_layout, name)},
#define DESCRIBE_GROUP(group, FIELDS) FIELDS(DESCRIBE)
    PHP_LAYOUT_GROUPS(DESCRIBE_GROUP)};

static const size_t group_sizes[] = {
#define ONE(name) 1,
#define COUNT(group, FIELDS) [group] = sizeof((char[]){FIELDS(ONE)}),
    PHP_LAYOUT_GROUPS(COUNT)};

static size_t first_field(enum layout_group group)
{
    size_t first = 0;
    for (size_t i = 0; i < group; i++)
        first += group_sizes[i];
    return first;
}

bool php_layout_has(const struct php_layout *layout, enum layout_group group)
{
    return *(const uint32_t *)((const char *)layout + fields[first_field(group)].offset) != 0;
}

void php_layout_drop(struct php_layout *layout, enum layout_group group)
{
    memset((char *)layout + fields[first_field(group)].offset, 0,
           group_sizes[group] * sizeof(uint32_t));
}

struct error *php_layout_lacks(const char *feature)
{
    return error_new("%s needs a newer layout file for this PHP; make one from its headers with "
                     "`xhstack-php-layout PHP_CONFIG > FILE`, and pass --php-layout FILE",
                     feature);
}

struct error *php_layout_require(const struct php_layout *layout, enum layout_group group,
                                 const char *feature)
{
    return php_layout_has(layout, group) ? NULL : php_layout_lacks(feature);
}

const struct php_layout *php_layout_find(uint32_t api, bool debug)
{
    for (size_t i = 0; i < ARRAY_SIZE(table); i++)
        if (table[i].api == api && table[i].debug == debug)
            return &table[i];
    return NULL;
}

static struct error *parse_line(struct str line, bool *seen, struct php_layout *layout)
{
    struct str name, digits;
    uint64_t value;
    if (!str_cut(line, STR("="), &name, &digits) || !str_to_u64(str_trim(digits), 10, &value) ||
        value > UINT32_MAX)
        return error_new("expected 'name = number'");
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        if (!str_equal(str_trim(name), str_of(fields[i].name)))
            continue;
        if (seen[i])
            return error_new("%s is given twice", fields[i].name);
        seen[i] = true;
        *(uint32_t *)((char *)layout + fields[i].offset) = (uint32_t)value;
        return NULL;
    }
    return error_new("not a name that this xhstack knows");
}

static bool all_within(uint32_t size, const uint32_t *offsets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (offsets[i] + sizeof(uint64_t) > size)
            return false;
    return size <= PHP_LARGEST_STRUCT;
}

/* Checks the numbers that index or size xhstack's own buffers. The other offsets only make
 * addresses to read in the target, where a wrong one does no harm. */
static bool sizes_are_sound(const struct php_layout *layout)
{
    const uint32_t in_frame[] = {layout->frame_op,    layout->frame_function, layout->frame_this,
                                 layout->frame_flags, layout->frame_caller,   layout->frame_cache};
    const uint32_t in_globals[] = {
        layout->executor_frame,     layout->executor_stack_page, layout->executor_stack_top,
        layout->executor_stack_end, layout->executor_active,     layout->request_context,
        layout->request_method,     layout->request_script,      layout->request_uri,
        layout->request_started,    layout->request_time,        layout->heap_used,
        layout->heap_peak,          layout->heap_limit};
    return all_within(layout->frame_size, in_frame, ARRAY_SIZE(in_frame)) &&
           all_within(PHP_LARGEST_STRUCT, in_globals, ARRAY_SIZE(in_globals)) &&
           layout->function_size <= PHP_LARGEST_STRUCT && layout->op_size > 0 &&
           layout->op_size <= PHP_LARGEST_STRUCT;
}

static struct error *check_group(enum layout_group group, const bool *seen)
{
    size_t first = first_field(group), size = group_sizes[group];
    const bool *missing = memchr(seen + first, false, size);
    bool is_needed = group == LAYOUT_STACKS || memchr(seen + first, true, size);
    return missing && is_needed ? error_new("%s is missing", fields[missing - seen].name) : NULL;
}

struct error *php_layout_parse(struct str text, struct php_layout *layout)
{
    bool seen[ARRAY_SIZE(fields)] = {false};
    *layout = (struct php_layout){0};
    str_consume(&text, STR("\xef\xbb\xbf"));
    for (size_t number = 1; text.size; number++) {
        struct str line = str_trim(str_next(&text, '\n'));
        if (!line.size || line.data[0] == '#')
            continue;
        struct error *error = parse_line(line, seen, layout);
        if (error)
            return error_context(error, "line %zu", number);
    }
    for (size_t group = 0; group < ARRAY_SIZE(group_sizes); group++) {
        struct error *error = check_group((enum layout_group)group, seen);
        if (error)
            return error;
    }
    return sizes_are_sound(layout) ? NULL : error_new("its sizes and offsets don't fit together");
}

struct error *php_layout_load(const char *path, struct php_layout *layout)
{
    struct buffer text = {0};
    int code = file_read(path, LARGEST_FILE, &text);
    struct error *fault = code ? NULL : php_layout_parse(buffer_str(&text), layout);
    buffer_deinit(&text);
    if (code)
        return error_errno(code, "cannot read the PHP layout %s", path);
    if (!fault)
        return NULL;
    struct error *error =
        error_new("%s is not a PHP layout: %s; make one with `xhstack-php-layout > FILE`", path,
                  fault->message);
    error_free(fault);
    return error;
}
