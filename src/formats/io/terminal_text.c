#include "formats/io/terminal_text.h"

#include "formats/io/parse.h"

/* A pager's prompt runs from `start` to `end`; the next line of output may follow it directly. */
static const struct {
    struct str start, end;
} pager_prompts[] = {
    {STR_INIT("--Type <RET> for more"), STR_INIT("paging--")},
    {STR_INIT("---Type <return> to continue"), STR_INIT("quit---")},
    {STR_INIT("--More--("), STR_INIT("%)")},
    {STR_INIT("--More"), STR_INIT("--")},
    {STR_INIT("-- More"), STR_INIT("--")},
};

/* The size of the escape sequence that starts `text`. */
static size_t escape_size(struct str text)
{
    size_t size = 2;
    if (str_starts_with(text, STR("\x1b["))) {
        while (size < text.size && text.data[size] < '@')
            size++;
        return size + 1;
    }
    if (str_starts_with(text, STR("\x1b]"))) {
        while (size < text.size && text.data[size] != '\a' && text.data[size] != '\x1b')
            size++;
        return size < text.size && text.data[size] == '\a' ? size + 1 : size;
    }
    return str_starts_with(text, STR("\x1b(")) ? 3 : size;
}

static struct str without_escapes(struct str line, struct buffer *scratch)
{
    scratch->size = 0;
    while (line.size) {
        bool escape = line.data[0] == '\x1b';
        if (!escape)
            buffer_append_byte(scratch, line.data[0]);
        line = str_drop(line, escape ? escape_size(line) : 1);
    }
    return buffer_str(scratch);
}

/* The prompt of `less` takes a whole line: "lines 1-23/90 25%", "(END)". */
static bool is_less_prompt(struct str text)
{
    if (str_consume(&text, STR("lines ")))
        return take_digits(&text).size && str_consume(&text, STR("-")) && take_digits(&text).size;
    return str_consume(&text, STR("(END)")) && skip_blanks(text).size == 0;
}

static struct str without_pager_prompt(struct str line)
{
    struct str text = skip_blanks(line), prompt, rest;
    if (!str_starts_with(text, STR("--")))
        return is_less_prompt(text) ? STR("") : line;
    for (size_t i = 0; i < ARRAY_SIZE(pager_prompts); i++) {
        if (!str_consume(&text, pager_prompts[i].start))
            continue;
        if (!str_cut(text, pager_prompts[i].end, &prompt, &rest))
            return STR("");
        /* A single letter after the prompt is the key that the user pressed, not output. */
        return str_trim(rest).size > 1 ? rest : STR("");
    }
    return line;
}

struct str terminal_clean_line(struct str line, struct buffer *scratch)
{
    if (line.size && memchr(line.data, '\x1b', line.size))
        line = without_escapes(line, scratch);
    if (line.size && memchr(line.data, '\r', line.size)) {
        while (str_ends_with(line, STR("\r")))
            line.size--;
        for (struct str overwritten; str_cut(line, STR("\r"), &overwritten, &line);)
            continue;
    }
    return without_pager_prompt(line);
}

bool terminal_is_prompt(struct str line)
{
    static const struct str whole_prompts[] = {
        STR_INIT("$"), STR_INIT("#"),  STR_INIT("%"), STR_INIT(">"),
        STR_INIT("+"), STR_INIT("PS"), STR_INIT("❯"), STR_INIT("(gdb)"),
    };
    struct str word = str_next_word(&line);
    for (size_t i = 0; i < ARRAY_SIZE(whole_prompts); i++)
        if (str_equal(word, whole_prompts[i]))
            return true;
    for (size_t i = 0; i < word.size; i++)
        if (is_one_of(word.data[i], ";<>{}") || str_starts_with(str_drop(word, i), STR("()")))
            return false;
    /* A prompt may have several words, as in "[root@db1 ~]#" and "me@mac ~ %". */
    for (int more = str_contains(word, STR("@")) ? 2 : 0; word.size && more >= 0; more--) {
        if (is_one_of(word.data[word.size - 1], "$#%"))
            return true;
        word = str_next_word(&line);
    }
    return false;
}

/* In `pattern`, 9 stands for any digit. `mark` is the index of a character in it that is not a 9,
 * which is searched for first. */
static bool has_pattern(struct str text, struct str pattern, size_t mark)
{
    while (text.size >= pattern.size) {
        const char *found =
            memchr(text.data + mark, pattern.data[mark], text.size - pattern.size + 1);
        if (!found)
            break;
        const char *start = found - mark;
        size_t i = 0;
        while (i < pattern.size &&
               (pattern.data[i] == '9' ? is_digit(start[i]) : start[i] == pattern.data[i]))
            i++;
        if (i == pattern.size)
            return true;
        text = str_drop(text, (size_t)(start - text.data) + 1);
    }
    return false;
}

bool terminal_has_date(struct str text)
{
    return has_pattern(text, STR("9:99:99"), 1) || has_pattern(text, STR("9999-99-99"), 4);
}
