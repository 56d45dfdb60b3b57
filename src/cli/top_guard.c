#include "cli/top_guard.h"

#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"

enum { MOST_KEPT_WARNINGS = 100 };

static const int fatal_signals[] = {SIGQUIT, SIGILL,  SIGABRT, SIGBUS,  SIGFPE, SIGSEGV,
                                    SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};

static struct {
    struct top_screen *screen;
    struct warnings usual_warnings;
    struct string_table warnings;
    struct sigaction usual_interrupt;
} guard;

static void show_warning(struct warnings *warnings, const char *message)
{
    (void)warnings;
    top_screen_say(guard.screen, str_of(message));
    if (guard.warnings.strings.count < MOST_KEPT_WARNINGS)
        string_table_intern(&guard.warnings, str_of(message));
}

static void on_fatal_signal(int number)
{
    top_screen_rescue();
    raise(number);
}

/* The first interrupt lets the loop end normally. A second may end the program at once, so the
 * terminal is restored before that. */
static void on_interrupt(int number, siginfo_t *info, void *context)
{
    if (cli_interrupted())
        top_screen_rescue();
    guard.usual_interrupt.sa_sigaction(number, info, context);
}

static void on_memory_exhausted(void)
{
    top_screen_rescue();
    fputs("xhstack: out of memory\n", stderr);
    _exit(EXIT_FAILED);
}

void top_guard_start(struct top_screen *screen)
{
    guard.screen = screen;
    guard.usual_warnings = cli_warnings;
    cli_warnings.emit = show_warning;
    alloc_on_exhaustion(on_memory_exhausted);

    struct sigaction old, fatal = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
        if (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &fatal, NULL);

    sigaction(SIGINT, NULL, &guard.usual_interrupt);
    struct sigaction interrupt = guard.usual_interrupt;
    interrupt.sa_sigaction = on_interrupt;
    for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++)
        if (sigaction(interrupts[i], NULL, &old) == 0 && old.sa_flags & SA_SIGINFO)
            sigaction(interrupts[i], &interrupt, NULL);
}

void top_guard_end(void)
{
    cli_warnings = guard.usual_warnings;
    vector_each (warning, &guard.warnings.strings)
        cli_say("%s", warning->data);
    string_table_deinit(&guard.warnings);
}
