#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "base/clock.h"

enum { MOST_OPTIONS = 64, HELP_COLUMN = 28 };

static const struct cli_option help_option = {'h', "help", NULL, "show this help"};

void options_fail(const struct options *options, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);
    int status = cli_usage_error(options->command, "%s", message);
    free(message);
    exit(status);
}

static void print_lines(const char *first_prefix, const char *prefix, const char *lines)
{
    for (struct str rest = str_of(lines); rest.size; first_prefix = prefix) {
        struct str line = str_next(&rest, '\n');
        printf("%s%.*s\n", line.size ? first_prefix : "", STR_ARG(line));
    }
}

static void print_option(const struct cli_option *option)
{
    int width = option->key < LONG_ONLY ? printf("  -%c, ", option->key) : printf("      ");
    width += printf("--%s", option->name);
    if (option->value)
        width += printf(" %s", option->value);
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    char indent[HELP_COLUMN + 1];
    snprintf(indent, sizeof indent, "%*s", HELP_COLUMN, "");
    print_lines(indent + width, indent, option->help);
}

void command_print_help(const struct command *command)
{
    const char *heading = "Usage:";
    for (struct str rest = str_of(command->usage); rest.size; heading = "") {
        struct str form = str_next(&rest, '\n');
        printf("%6s xhstack %s %.*s\n", heading, command->name, STR_ARG(form));
    }
    printf("\n%s\n\nOptions:\n", command->description);
    for (const struct cli_option *option = command->options; option->key; option++)
        print_option(option);
    print_option(&help_option);
    puts("\nExamples:");
    print_lines("  ", "  ", command->examples);
}

static const struct cli_option *find_option(const struct command *command, int key)
{
    for (const struct cli_option *option = command->options; option->key; option++)
        if (option->key == key)
            return option;
    return NULL;
}

static int call_getopt(const struct options *options)
{
    struct option long_options[MOST_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MOST_OPTIONS + 4] = "+:h", *next_letter = letters + 3;
    for (size_t i = 0; i < MOST_OPTIONS && options->command->options[i].key; i++) {
        const struct cli_option *option = &options->command->options[i];
        long_options[i + 1] = (struct option){
            option->name, option->value ? required_argument : no_argument, NULL, option->key};
        if (option->key >= LONG_ONLY)
            continue;
        *next_letter++ = (char)option->key;
        if (option->value)
            *next_letter++ = ':';
    }
    return getopt_long(options->argc, options->argv, letters + !options->command->runs_a_program,
                       long_options, NULL);
}

static _Noreturn void reject_option(const struct options *options, bool lacks_value)
{
    const struct cli_option *known = find_option(options->command, optopt);
    if (known && lacks_value)
        options_fail(options, "--%s needs a value, %s", known->name, known->value);
    if (known)
        options_fail(options, "--%s takes no value", known->name);
    if (optopt)
        options_fail(options, "unknown option '-%c'", optopt);
    options_fail(options, "unknown option '%s'", options->argv[optind - 1]);
}

bool is_pid_list(const char *word)
{
    return word[strspn(word, "0123456789, \t\n")] == '\0';
}

static bool is_at_pids(const struct options *options)
{
    return options->command->runs_a_program && find_option(options->command, 'p') &&
           optind < options->argc && is_pid_list(options->argv[optind]);
}

int options_next(struct options *options)
{
    if (is_at_pids(options)) {
        options->current = find_option(options->command, 'p');
        options->value = options->argv[optind++];
        return 'p';
    }
    int first_unread = optind;
    int key = call_getopt(options);
    if (key == '?' || key == ':')
        reject_option(options, key == ':');
    if (key == 'h') {
        command_print_help(options->command);
        exit(EXIT_DONE);
    }
    if (key == -1) {
        options->after_dashes = optind > first_unread;
        options->operands = options->argv + optind;
        options->operand_count = options->argc - optind;
        return 0;
    }
    options->current = find_option(options->command, key);
    options->value = optarg;
    return key;
}

int64_t option_integer(const struct options *options, int64_t lowest, int64_t highest)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(options->value, &end, 10);
    if (errno || end == options->value || *end || number < lowest || number > highest)
        options_fail(options, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                     options->current->name, lowest, highest, options->value);
    return number;
}

double option_number(const struct options *options, double lowest, double highest)
{
    char *end;
    double number = strtod(options->value, &end);
    if (end == options->value || *end || !(number >= lowest && number <= highest))
        options_fail(options, "--%s takes a number from %.10g to %.10g, not '%s'",
                     options->current->name, lowest, highest, options->value);
    return number;
}

/* 0 if it is no unit of time. */
static double seconds_in(const char *unit)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},  {"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3},
                 {"s", 1}, {"m", 60},    {"min", 60},  {"h", 3600},  {"d", 86400}};
    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].seconds;
    return 0;
}

int64_t option_time_ns(const struct options *options, double lowest, double highest)
{
    char *unit;
    double seconds = strtod(options->value, &unit);
    if (unit == options->value || seconds_in(unit) == 0)
        options_fail(options, "--%s takes a time such as 2, 0.5s, 200ms or 5m, not '%s'",
                     options->current->name, options->value);
    seconds *= seconds_in(unit);
    if (!(seconds >= lowest && seconds <= highest))
        options_fail(options, "--%s takes a time from %.10g to %.10g seconds, not '%s'",
                     options->current->name, lowest, highest, options->value);
    return (int64_t)(seconds * NS_PER_SECOND + 0.5);
}

int option_choice(const struct options *options)
{
    struct str rest = str_of(options->current->value);
    for (int position = 0; rest.size; position++)
        if (str_equal(str_next(&rest, '|'), str_of(options->value)))
            return position;
    options_fail(options, "--%s takes %s, not '%s'", options->current->name,
                 options->current->value, options->value);
}
