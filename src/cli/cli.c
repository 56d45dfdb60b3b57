#include "cli/cli.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "symbols/budget.h"

static _Atomic bool status_is_shown;

void cli_set_status(struct str line)
{
    if (line.size || status_is_shown)
        fprintf(stderr, "\r%.*s\033[K", STR_ARG(line));
    status_is_shown = line.size > 0;
}

static void say(const char *message)
{
    cli_set_status(STR(""));
    struct buffer line = {0};
    buffer_append(&line, STR("xhstack: "));
    text_append_printable(&line, str_of(message));
    buffer_append_byte(&line, '\n');
    fflush(stdout);
    fputs(buffer_c_string(&line), stderr);
    buffer_deinit(&line);
}

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);
    say(message);
    free(message);
}

int cli_result(struct error *error)
{
    if (!error)
        return EXIT_DONE;
    say(error->message);
    error_free(error);
    return EXIT_FAILED;
}

int cli_usage_error(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);
    cli_say("%s; see 'xhstack %s --help'", message, command->name);
    free(message);
    return EXIT_USAGE;
}

static void emit_warning(struct warnings *warnings, const char *message)
{
    (void)warnings;
    say(message);
}

struct warnings cli_warnings = {emit_warning};

bool cli_colour(FILE *stream)
{
    return isatty(fileno(stream)) && str_of(getenv("NO_COLOR")).size == 0 &&
           !str_equal(str_of(getenv("TERM")), STR("dumb"));
}

unsigned cli_columns(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col)
        return size.ws_col;
    uint64_t columns;
    bool given = str_to_u64(str_of(getenv("COLUMNS")), 10, &columns) && columns <= UINT16_MAX;
    return given ? (unsigned)columns : 0;
}

static _Atomic int64_t interrupted_ns;
static _Atomic pid_t forward_to;

/* A second interrupt ends the program, but only if it comes a second or more after the first.
 * timeout(1) and process groups deliver one signal twice, and that must not lose the result. */
static void on_interrupt(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (forward_to && info->si_code != SI_KERNEL)
        kill(forward_to, number);
    if (!interrupted_ns) {
        interrupted_ns = monotonic_ns();
        budgets_hurry();
    } else if (monotonic_ns() - interrupted_ns > NS_PER_SECOND) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void cli_catch_interrupts(void)
{
    struct sigaction action = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup the user wants it to go on. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

static void do_nothing(int number)
{
    (void)number;
}

/* Unlike SIG_IGN, a handler isn't inherited by the programs that we run. */
void cli_survive_signal(int number)
{
    signal(number, do_nothing);
}

bool cli_interrupted(void)
{
    return interrupted_ns != 0;
}

void cli_forward_interrupts(pid_t pid)
{
    forward_to = pid;
}
