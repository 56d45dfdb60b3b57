/* Folded stacks, as flamegraph.pl reads them: "root;…;leaf COUNT". */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "formats/io/input_file.h"
#include "formats/io/parse.h"
#include "formats/io/stack_builder.h"
#include "formats/io/terminal_text.h"
#include "formats/io/weighted_stacks.h"
#include "profile/copy.h"

struct folded_reader {
    struct profile profile;
    function_chain stack;
    uint64_t stacks, rounded, with_second_count;
    VECTOR(double) remainders; /* by node: what rounding took from its counts */
    double total, rounding_error;
};

/* Splits off the last word, if it is a number. */
static bool split_count(struct str line, struct str *stack, struct str *count)
{
    size_t start = line.size;
    while (start > 0 && line.data[start - 1] != ' ' && line.data[start - 1] != '\t')
        start--;
    *stack = str_trim(str_take(line, start));
    *count = str_drop(line, start);
    double value;
    return stack->size && parse_real(*count, &value);
}

/* Whether the line is something else that was saved with the stacks. That takes care, since the
 * output of `date` ends in a number too. */
static bool is_noise(struct str line)
{
    struct str stack, count;
    if (line.size == 0 || str_starts_with(line, STR("# ")) || terminal_is_fence(line))
        return true;
    if (!split_count(line, &stack, &count))
        return terminal_is_prompt(line) ||
               (!str_contains(line, STR(";")) && terminal_has_date(line));
    return !str_contains(stack, STR(";")) && str_contains(stack, STR(" ")) &&
           (terminal_is_prompt(line) || terminal_has_date(line));
}

static bool is_like_chain(struct str stack)
{
    return str_contains(stack, STR(";")) && !str_contains(stack, STR("; "));
}

/* Whether the line is a stack so long that its count lies beyond the text that we were given. */
static bool is_endless_stack(struct str line)
{
    enum { LONG_LINE = 16 << 10 };
    return line.size > LONG_LINE && is_like_chain(line) && !memchr(line.data, '\0', line.size);
}

/* Tells a lone function's name from a sentence, which may end in a number too: "Taken during the
 * outage of March 2026". Two words that start in lower case are more likely a function, such as
 * "operator new". */
static bool is_like_function(struct str name)
{
    bool has_letter = false, has_syntax = false;
    size_t blanks = 0;
    for (size_t i = 0; i < name.size; i++) {
        has_letter |= !is_digit(name.data[i]) && !is_one_of(name.data[i], " \t.,:+-");
        blanks += is_blank(name.data[i]);
        has_syntax |= is_one_of(name.data[i], "(<[") && (i == 0 || !is_blank(name.data[i - 1]));
    }
    size_t allowed_blanks = name.size && name.data[0] >= 'a' && name.data[0] <= 'z';
    return has_letter && (blanks <= allowed_blanks || has_syntax || str_contains(name, STR("::")));
}

static bool recognise(struct str start)
{
    size_t stacks = 0, chains = 0, sentences = 0, others = 0;
    char terminator = str_contains(start, STR("\n")) ? '\n' : '\r';
    while (start.size) {
        struct str line = str_trim(str_next(&start, terminator)), stack, count;
        if (str_starts_with(line, STR("#0 ")) || str_starts_with(line, STR("#1 ")))
            return false;
        if (is_noise(line))
            continue;
        if (split_count(line, &stack, &count)) {
            stacks++;
            chains += is_like_chain(stack);
            while (stack.size)
                sentences += !is_like_function(str_trim(str_next(&stack, ';')));
        } else if (start.size) {
            others++;
        } else if (stacks + others == 0) {
            return is_endless_stack(line);
        }
    }
    return stacks > 0 && others <= chains && (chains > 0 || sentences == 0);
}

static double remainder_of(struct str count, int64_t rounded)
{
    double value;
    bool is_plain = str_equal(take_digits(&(struct str){count.data, count.size}), count);
    return !is_plain && parse_real(count, &value) ? value - (double)rounded : 0;
}

static void keep_remainder(struct folded_reader *reader, double remainder)
{
    uint32_t node = NO_ID;
    vector_each (function, &reader->stack)
        node = profile_node(&reader->profile, node, *function);
    while (reader->remainders.count <= node)
        vector_push(&reader->remainders, 0);
    reader->remainders.items[node] += remainder;
    reader->rounding_error += fabs(remainder);
    reader->rounded++;
}

/* Takes the rounding back, unless it moves the shares too little to be seen. */
static void restore_fractions(struct folded_reader *reader)
{
    const double visible_share = 1e-4, most_total = 1e12;
    if (reader->rounding_error <= reader->total * visible_share || reader->total > most_total)
        return;
    struct profile *profile = &reader->profile;
    for (size_t row = 0; row < profile->samples.count; row++) {
        uint32_t node = profile->samples.items[row].node;
        double remainder = node < reader->remainders.count ? reader->remainders.items[node] : 0;
        profile->values.items[row] =
            llround(((double)profile->values.items[row] + remainder) * 1e6);
    }
    profile->metrics[0].name = METRIC_MILLIONTHS;
    profile_add_note(profile, MILLIONTHS_NOTE);
    reader->rounded = 0;
}

static struct error *read_stack(struct folded_reader *reader, struct str line, bool is_open)
{
    struct str stack, count, first, second;
    int64_t value;
    if (!split_count(line, &stack, &count))
        return is_open ? error_new("cut off before the stack's count; was it still being written?")
                       : error_new("expected a stack and its count, 'main;work 12', but found %s",
                                   quoted(line).text);
    if (!parse_rounded(count, &value) || value < 0)
        return error_new("the count %s is %s", quoted(count).text,
                         count.data[0] == '-' ? "negative" : "too large");
    reader->stacks++;
    reader->total += (double)value;
    reader->with_second_count += split_count(stack, &first, &second);

    struct error *error = NULL;
    reader->stack.count = 0;
    while (!error && stack.size) {
        struct str name = str_trim(str_next(&stack, ';'));
        error = push_frame(&reader->stack,
                           profile_function(&reader->profile, name.size ? name : UNKNOWN_FUNCTION));
    }
    double remainder = remainder_of(count, value);
    if (!error && remainder != 0)
        keep_remainder(reader, remainder);
    return error ? error : add_stack(&reader->profile, &reader->stack, NO_LABELS, &value);
}

static struct error *read_folded(struct input_file *input, struct profile_sink *sink)
{
    struct folded_reader reader = {0};
    profile_init(&reader.profile, PROFILE_TREE);
    profile_add_metric(&reader.profile, METRIC_SAMPLES, UNIT_COUNT);

    struct error *error = NULL;
    struct buffer scratch = {0};
    for (struct str line; !error && input_file_line(input, &line);) {
        line = str_trim(terminal_clean_line(line, &scratch));
        if (!is_noise(line))
            error = error_context(read_stack(&reader, line, input->line_is_open), "line %" PRIu64,
                                  input->line_number);
    }
    restore_fractions(&reader);
    if (!error && reader.rounded)
        warnings_add(sink->warnings, "%s: rounded %" PRIu64 " count%s with a fraction", input->name,
                     reader.rounded, plural(reader.rounded));
    if (!error && reader.stacks && reader.with_second_count == reader.stacks)
        warnings_add(sink->warnings,
                     "%s: every line ends in two numbers, as in a differential file; the last "
                     "was taken as the count, and the other as part of a name",
                     input->name);
    if (!error)
        error = input_file_deliver(input, &reader.profile, sink);
    buffer_deinit(&scratch);
    vector_deinit(&reader.stack);
    vector_deinit(&reader.remainders);
    profile_deinit(&reader.profile);
    return error;
}

struct folded_line {
    struct str stack;
    int64_t value;
};

static int compare_lines(const void *left, const void *right)
{
    const struct folded_line *a = left, *b = right;
    return str_compare(a->stack, b->stack);
}

/* The format has no escapes, so a semicolon becomes a colon, as in FlameGraph's own scripts. */
static void spell_names(const struct profile *tree, struct arena *arena, struct str *names)
{
    struct buffer name = {0};
    for (uint32_t function = 0; function < tree->functions.count; function++) {
        struct str given = profile_name(tree, function);
        name.size = 0;
        text_append_printable(&name, str_trim(given).size ? given : UNKNOWN_FUNCTION);
        for (size_t i = 0; i < name.size; i++)
            if (name.data[i] == ';')
                name.data[i] = ':';
        names[function] = arena_str(arena, buffer_str(&name));
    }
    buffer_deinit(&name);
}

/* Prints the lines in sorted order. Stacks that differed only in their labels become one line. */
static struct error *print_lines(struct folded_line *lines, size_t count, FILE *stream)
{
    qsort(lines, count, sizeof *lines, compare_lines);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || !str_equal(lines[i].stack, lines[i + 1].stack))
            fprintf(stream, "%.*s %" PRId64 "\n", STR_ARG(lines[i].stack), lines[i].value);
        else if (__builtin_add_overflow(lines[i].value, lines[i + 1].value, &lines[i + 1].value))
            return profile_overflow();
    }
    return NULL;
}

static struct error *write_tree(const struct profile *tree, size_t metric, FILE *stream)
{
    struct arena arena = {0};
    struct str *names = arena_alloc(&arena, tree->functions.count * sizeof *names);
    struct folded_line *lines = arena_alloc(&arena, tree->samples.count * sizeof *lines);
    spell_names(tree, &arena, names);

    size_t count = 0;
    function_chain chain = {0};
    struct buffer stack = {0};
    for (size_t i = 0; i < tree->samples.count; i++) {
        int64_t value = profile_values(tree, i)[metric];
        if (value <= 0)
            continue;
        profile_chain(tree, tree->samples.items[i].node, &chain);
        stack.size = 0;
        vector_each (function, &chain) {
            buffer_append(&stack, stack.size ? STR(";") : STR(""));
            buffer_append(&stack, names[*function]);
        }
        lines[count++] = (struct folded_line){arena_str(&arena, buffer_str(&stack)), value};
    }
    struct error *error = print_lines(lines, count, stream);
    buffer_deinit(&stack);
    vector_deinit(&chain);
    arena_deinit(&arena);
    return error;
}

static struct error *write_folded(const struct profile *profile,
                                  const struct write_options *options, FILE *stream)
{
    struct profile tree;
    size_t metric;
    struct error *error = weighted_stacks_of(profile, options, &tree, &metric);
    if (!error && tree.estimated)
        warnings_add(options->warnings,
                     "these stacks are estimated from caller/callee pairs, which the folded "
                     "format has no way to say");
    if (!error)
        error = write_tree(&tree, metric, stream);
    profile_deinit(&tree);
    return error;
}

const struct format folded_format = {
    .name = "folded",
    .suffixes = (const char *const[]){".folded", ".collapsed", NULL},
    .recognise = recognise,
    .read = read_folded,
    .write = write_folded,
};
