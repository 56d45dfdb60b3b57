#include "symbols/demangle.h"

/* Keeps out the rest of libiberty's declarations, which clash with libc's and with ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#include "base/buffer.h"

static bool is_number(struct str text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
    return true;
}

static bool is_clone_mark(struct str word)
{
    static const struct str marks[] = {
        STR_INIT("cold"),     STR_INIT("part"), STR_INIT("isra"),   STR_INIT("constprop"),
        STR_INIT("lto_priv"), STR_INIT("llvm"), STR_INIT("__uniq"), STR_INIT("localalias"),
    };
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
        if (str_equal(word, marks[i]))
            return true;
    return false;
}

/* Go's names have dots too, so a suffix is removed only if it is all marks and their numbers. */
struct str without_clone_marks(struct str symbol)
{
    struct str kept = symbol;
    for (const char *dot; symbol.size && (dot = memrchr(symbol.data, '.', symbol.size));) {
        struct str word = str_drop(symbol, (size_t)(dot + 1 - symbol.data));
        symbol.size -= word.size + 1;
        if (is_clone_mark(word) && symbol.size)
            kept = symbol;
        else if (!is_number(word))
            break;
    }
    return kept;
}

static void append(const char *text, size_t size, void *buffer)
{
    buffer_append(buffer, (struct str){text, size});
}

struct str demangle(struct arena *arena, struct str symbol)
{
    struct str name = arena_str(arena, without_clone_marks(symbol));
    if (!is_mangled(name))
        return name;

    /* Try Rust first: its older names are also valid C++ names, but the C++ demangler would leave
     * their escapes and hash in. */
    struct buffer text = {0};
    bool done = rust_demangle_callback(name.data, DMGL_NO_OPTS, append, &text);
    if (!done) {
        text.size = 0;
        done = cplus_demangle_v3_callback(name.data, DMGL_ANSI, append, &text);
    }
    if (done && text.size)
        name = arena_str(arena, buffer_str(&text));
    buffer_deinit(&text);
    return name;
}
