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
    PHP_LAYOUT_FIELDS(DESCRIBE)
#undef DESCRIBE
};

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
        layout->request_started,    layout->request_time};
    return all_within(layout->frame_size, in_frame, ARRAY_SIZE(in_frame)) &&
           all_within(PHP_LARGEST_STRUCT, in_globals, ARRAY_SIZE(in_globals)) &&
           layout->function_size <= PHP_LARGEST_STRUCT && layout->op_size > 0 &&
           layout->op_size <= PHP_LARGEST_STRUCT;
}

struct error *php_layout_parse(struct str text, struct php_layout *layout)
{
    bool seen[ARRAY_SIZE(fields)] = {false};
    str_consume(&text, STR("\xef\xbb\xbf"));
    for (size_t number = 1; text.size; number++) {
        struct str line = str_trim(str_next(&text, '\n'));
        if (!line.size || line.data[0] == '#')
            continue;
        struct error *error = parse_line(line, seen, layout);
        if (error)
            return error_context(error, "line %zu", number);
    }
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        if (!seen[i])
            return error_new("%s is missing", fields[i].name);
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
