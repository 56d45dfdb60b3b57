#include "formats/stacklog/frame.h"

#include <ctype.h>

#include "formats/io/parse.h"
#include "formats/io/stack_builder.h"

bool log_frame_starts(struct str text)
{
    enum { MAX_DIGITS = 9 };
    if (!str_consume(&text, STR("#")))
        return false;
    size_t digits = take_digits(&text).size;
    return digits > 0 && digits <= MAX_DIGITS && (text.size == 0 || is_blank(text.data[0]));
}

static bool drop_last_number(struct str *text, uint32_t *number)
{
    size_t start = text->size;
    uint32_t value = 0;
    for (uint32_t place = 1; start > 0 && is_digit(text->data[start - 1]) && place < 1000000000;
         place *= 10)
        value += place * (uint32_t)(text->data[--start] - '0');
    if (start < 2 || start == text->size || text->data[start - 1] != ':')
        return false;
    *number = value;
    text->size = start - 1;
    return true;
}

bool log_place_parse(struct str text, struct str *file, uint32_t *line)
{
    if (!drop_last_number(&text, line))
        return false;
    drop_last_number(&text, line);
    *file = text;
    return true;
}

struct str log_symbol_name(struct str name)
{
    if (str_equal(name, UNKNOWN_FUNCTION))
        return STR("");
    const char *mark = name.size ? memchr(name.data, '@', name.size) : NULL;
    if (!mark || mark == name.data || str_ends_with(name, STR("@plt")))
        return name;
    for (const char *at = mark; at < name.data + name.size; at++)
        if (!isalnum((unsigned char)*at) && *at != '@' && *at != '_' && *at != '.')
            return name;
    return str_take(name, (size_t)(mark - name.data));
}

/* The size of the string or character literal that starts `text`. A lone apostrophe, as in "<error:
 * can't compute CFA>", doesn't start a literal. */
static size_t literal_size(struct str text)
{
    char quote = text.data[0];
    size_t longest = quote == '"' ? text.size : sizeof "'\\377", size = 1;
    if (quote == '\'' && text.size > 1 && text.data[1] != '\\')
        return text.size > 2 && text.data[2] == quote ? 3 : 1;
    while (size < text.size && size < longest && text.data[size] != quote)
        size += text.data[size] == '\\' ? 2 : 1;
    return size + 1;
}

/* The size of the brackets that start `text`, with what they hold; 0 if they aren't closed. */
static size_t bracketed_size(struct str text)
{
    size_t depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        /* Skip quickly: brackets and quotes are all at or below ')' in ASCII, and few other bytes
         * are. */
        while (i + 1 < text.size && text.data[i] > ')')
            i++;
        char byte = text.data[i];
        if (byte == '"' || byte == '\'')
            i += literal_size(str_drop(text, i)) - 1;
        else if (byte == '(')
            depth++;
        else if (byte == ')' && --depth == 0)
            return i + 1;
    }
    return 0;
}

static bool is_in_variable_name(char byte)
{
    return byte != '=' && byte != ' ' && byte != '(' && byte != ')' && byte != ',' && byte != '<';
}

/* Whether this bracket opens the frame's arguments. A C++ name has brackets too, but those hold
 * types, such as "(int)", and never values, such as "(id=3)". */
static bool starts_arguments(struct str text)
{
    str_consume(&text, STR("("));
    if (str_starts_with(text, STR(")")) || str_starts_with(text, STR("...)")) ||
        str_starts_with(text, STR("<error")))
        return true;
    text = skip_blanks(text);
    size_t size = 0;
    while (size < text.size && is_in_variable_name(text.data[size]))
        size++;
    return size < text.size && text.data[size] == '=';
}

/* Reads the " at FILE:LINE" or " from MODULE" after the arguments. Returns false if the text is
 * neither that nor a cut-off start of it. */
static bool parse_gdb_place(struct str text, struct log_frame *frame)
{
    text = skip_blanks(text);
    frame->state = FRAME_WHOLE;
    if (str_consume(&text, STR("from ")))
        frame->module = skip_blanks(text);
    else if (str_consume(&text, STR("at ")))
        frame->state =
            log_place_parse(text, &frame->file, &frame->line) ? FRAME_WHOLE : FRAME_NAMED;
    else if (str_starts_with(STR("from"), text) || str_starts_with(STR("at"), text))
        frame->state = text.size ? FRAME_NAMED : FRAME_WHOLE;
    else
        frame->state = FRAME_UNREAD;
    return frame->state != FRAME_UNREAD;
}

/* A shortcut, since arguments are most of a log's bytes: if a source place follows the last closing
 * bracket, the arguments end there and need not be scanned. */
static bool parse_source_at_end(struct str arguments, struct log_frame *frame)
{
    enum { LONGEST_PLACE = 256 };
    struct str end =
        str_drop(arguments, arguments.size > LONGEST_PLACE ? arguments.size - LONGEST_PLACE : 0);
    const char *bracket = memrchr(end.data, ')', end.size);
    struct str place = bracket ? str_drop(arguments, (size_t)(bracket - arguments.data)) : STR("");
    if (!str_consume(&place, STR(") at ")) || !log_place_parse(place, &frame->file, &frame->line))
        return false;
    frame->state = FRAME_WHOLE;
    return true;
}

/* If `text` starts with the arguments, parses the rest of the frame and returns 0. Otherwise
 * returns how many bytes to skip before trying again. */
static size_t parse_from_arguments(struct str text, struct log_frame *frame)
{
    if (!starts_arguments(text))
        return 1;
    /* "()" and "(...)" may also be a part of a C++ name, so the shortcut isn't safe for them. */
    bool is_bare = str_starts_with(text, STR("()")) || str_starts_with(text, STR("(...)"));
    if (!is_bare && parse_source_at_end(text, frame))
        return 0;
    size_t size = bracketed_size(text);
    if (size == 0)
        frame->state = FRAME_NAMED;
    return size == 0 || parse_gdb_place(str_drop(text, size), frame) ? 0 : size;
}

/* pt-eustack writes gdb's form without arguments: "wait_here at wait.c:29:10". */
static void parse_without_arguments(struct str text, struct log_frame *frame)
{
    struct str name, place;
    if (str_cut(text, STR(" from "), &name, &place))
        frame->module = place;
    else if (!str_cut(text, STR(" at "), &name, &place) ||
             !log_place_parse(place, &frame->file, &frame->line))
        return;
    frame->function = str_equal(name, STR("(null)")) ? STR("") : log_symbol_name(name);
    frame->state = FRAME_WHOLE;
    frame->is_from_pt_eustack = true;
}

static void parse_gdb(struct str text, struct log_frame *frame)
{
    frame->dialect = DIALECT_GDB;
    if (str_equal(text, STR("<signal handler called>")) ||
        str_equal(text, STR("<function called from gdb>"))) {
        frame->state = FRAME_WHOLE;
        frame->function = text;
        return;
    }
    for (size_t at = 1, passed = 1; passed && at < text.size; at += passed) {
        const char *bracket = memchr(text.data + at, '(', text.size - at);
        if (!bracket)
            break;
        at = (size_t)(bracket - text.data);
        passed = is_blank(bracket[-1]) ? parse_from_arguments(str_drop(text, at), frame) : 1;
        if (passed == 0)
            frame->function = log_symbol_name(drop_last_blanks(str_take(text, at)));
    }
    if (frame->state == FRAME_UNREAD)
        parse_without_arguments(text, frame);
}

/* coredumpctl's "raise (libc.so.6 + 0x3d)". */
static void drop_module_and_offset(struct str *text, struct log_frame *frame)
{
    const char *bracket =
        str_ends_with(*text, STR(")")) ? memrchr(text->data, '(', text->size) : NULL;
    struct str offset;
    size_t start = bracket ? (size_t)(bracket - text->data) : 0;
    if (!bracket || !str_cut(str_drop(*text, start + 1), STR(" + 0x"), &frame->module, &offset))
        return;
    *text = str_trim(str_take(*text, start));
    if (str_equal(*text, STR("n/a")))
        text->size = 0;
    if (str_equal(frame->module, STR("n/a")))
        frame->module.size = 0;
}

static bool has_open_bracket(struct str name)
{
    long depth = 0;
    for (size_t i = 0; i < name.size; i++)
        depth += (name.data[i] == '(') - (name.data[i] == ')');
    return depth > 0 || str_ends_with(name, STR(","));
}

static void parse_elfutils(struct str text, struct log_frame *frame)
{
    frame->dialect = DIALECT_ELFUTILS;
    /* `eu-stack -a` writes "- 1" after a return address, which it looked up one byte earlier. */
    if (str_equal(text, STR("- 1")) || str_starts_with(text, STR("- 1 ")))
        text = skip_blanks(str_drop(text, 3));
    if (str_consume(&text, STR("- "))) {
        frame->module = text;
        text.size = 0;
    } else if (!str_cut(text, STR(" - "), &text, &frame->module)) {
        drop_module_and_offset(&text, frame);
    }
    if (str_starts_with(frame->module, STR("[vdso")))
        frame->module = STR("[vdso]");
    frame->function = log_symbol_name(text);
    frame->state = has_open_bracket(text) ? FRAME_UNREAD : FRAME_WHOLE;
}

static void parse_xhstack(struct str text, struct log_frame *frame)
{
    struct str place = {0};
    frame->dialect = DIALECT_XHSTACK;
    frame->state = text.size ? FRAME_WHOLE : FRAME_UNREAD;
    /* Two spaces end the name. But a PHP frame may be named after a file with two spaces in its
     * name, so look for the "[php]" mark first. */
    frame->is_php = str_cut(text, STR("  [php]"), &text, &place);
    if (!frame->is_php)
        str_cut(text, STR("  "), &text, &place);
    frame->function = drop_last_blanks(text);
    place = skip_blanks(place);
    if (str_ends_with(place, STR(" (inlined)")))
        place.size -= STR(" (inlined)").size;
    log_place_parse(place, &frame->file, &frame->line);
}

/* Takes "0x4e1517" and the blanks after it, and gives its size; 0 if it isn't there. */
static size_t take_address(struct str *text)
{
    if (!str_starts_with(*text, STR("0x")))
        return 0;
    size_t size = 2;
    while (size < text->size && isxdigit((unsigned char)text->data[size]))
        size++;
    if (size == 2 || (size < text->size && !is_blank(text->data[size])))
        return 0;
    *text = skip_blanks(str_drop(*text, size));
    return size;
}

void log_frame_parse(struct str text, enum log_dialect dialect, struct log_frame *frame)
{
    *frame = (struct log_frame){.dialect = dialect};
    text = str_drop(text, 1);
    struct str digits = take_digits(&text);
    for (size_t i = 0; i < digits.size; i++)
        frame->number = frame->number * 10 + (uint32_t)(digits.data[i] - '0');
    text = skip_blanks(text);
    if (dialect == DIALECT_XHSTACK) {
        parse_xhstack(text, frame);
        return;
    }
    frame->address_size = take_address(&text);
    if (frame->address_size == 0 || str_consume(&text, STR("in ")))
        parse_gdb(skip_blanks(text), frame);
    else if (dialect != DIALECT_GDB && !str_equal(text, STR("in")))
        parse_elfutils(text, frame);
    else if (str_starts_with(text, STR("<")))
        parse_gdb(text, frame);
}
