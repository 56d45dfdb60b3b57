#include "symbols/kernel.h"

#include "base/file.h"

/* The list has no sizes, and leaves out some generated code. */
enum { LARGEST_LIST = 256 << 20, LARGEST_FUNCTION = 128 << 10 };

struct kernel_symbol {
    uint64_t address;
    struct str name;
};

void kernel_symbols_deinit(struct kernel_symbols *symbols)
{
    buffer_deinit(&symbols->text);
    vector_deinit(&symbols->symbols);
}

/* Of aliases, the first in the list comes last, where a search finds it. /proc names it too. */
static int compare_symbols(const void *left, const void *right)
{
    const struct kernel_symbol *a = left, *b = right;
    int order = COMPARE(a->address, b->address);
    return order ? order : COMPARE(b->name.data, a->name.data);
}

/* Each line is "address type name [module]". The addresses are 0 for those who may not know them.
 */
static void read_list(struct kernel_symbols *symbols)
{
    symbols->was_read = true;
    if (file_read("/proc/kallsyms", LARGEST_LIST, &symbols->text) != 0)
        return;
    for (struct str rest = buffer_str(&symbols->text); rest.size;) {
        struct str line = str_next(&rest, '\n');
        struct kernel_symbol symbol;
        if (!str_to_u64(str_next_word(&line), 16, &symbol.address) || !symbol.address ||
            !str_is_one_of(str_next_word(&line), "t T w W"))
            continue;
        symbol.name = str_next_word(&line);
        vector_push(&symbols->symbols, symbol);
    }
    vector_sort(&symbols->symbols, compare_symbols);
}

static struct str name_at(struct kernel_symbols *symbols, uint64_t address)
{
    if (!symbols->was_read)
        read_list(symbols);
    size_t count = vector_count_up_to(&symbols->symbols, address, address);
    const struct kernel_symbol *symbol = count ? &symbols->symbols.items[count - 1] : NULL;
    return symbol && address - symbol->address < LARGEST_FUNCTION ? symbol->name : STR("");
}

/* Without the compiler's suffix, as in "do_poll.constprop.0". */
static void add_name(kernel_names *names, struct str name)
{
    vector_push(names, str_next(&name, '.'));
}

void kernel_symbols_name(struct kernel_symbols *symbols, const struct kernel_stack *stack,
                         kernel_names *names)
{
    names->count = 0;
    /* All but the first are return addresses, which point after their calls. */
    for (size_t i = 0; i < stack->addresses.count; i++)
        add_name(names, name_at(symbols, stack->addresses.items[i] - (i > 0)));

    /* Each line is "[<0>] function+0x1c/0x90 [module]". */
    for (struct str rest = buffer_str(&stack->text); rest.size;) {
        struct str line = str_next(&rest, '\n');
        str_next_word(&line);
        struct str function = str_next_word(&line);
        add_name(names, str_starts_with(function, STR("0x")) ? STR("") : str_next(&function, '+'));
    }
}
