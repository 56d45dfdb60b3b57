#include "symbols/demangle.h"

/* Keeps out the rest of libiberty's declarations, which clash with libc's and with ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"

/* libiberty works on the stack. It needs room for each byte that it parses, and for each pair of a
 * template and a reference. These limits keep that under 2 MiB. */
enum { MOST_PARSED_BYTES = 8192, MOST_PAIRS = 16384 };

#define LONGEST_SILENCE_NS (50 * NS_PER_MS)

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

/* A mangled name refers back to its own parts, so the work can double with every few bytes. The
 * only way to stop libiberty is to jump out of it, which is safe since it holds nothing. */
struct demangling {
    sigjmp_buf escape;
    volatile size_t size, size_at_tick;
    char text[LONGEST_NAME];
};

static _Thread_local struct demangling *volatile watched;

static void append(const char *text, size_t size, void *context)
{
    struct demangling *demangling = context;
    if (size > sizeof demangling->text - demangling->size)
        siglongjmp(demangling->escape, 1);
    memcpy(demangling->text + demangling->size, text, size);
    demangling->size += size;
}

static bool run_demanglers(struct demangling *demangling, const char *name)
{
    if (sigsetjmp(demangling->escape, false)) {
        watched = NULL;
        return false;
    }
    watched = demangling;
    /* Try Rust first: its older names are also valid C++ names, but the C++ demangler would leave
     * their escapes and hash in. */
    bool done = rust_demangle_callback(name, DMGL_NO_OPTS, append, demangling);
    if (!done) {
        demangling->size = 0;
        done =
            cplus_demangle_v3_callback(name, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append, demangling);
    }
    watched = NULL;
    return done;
}

static void on_tick(int number)
{
    (void)number;
    if (watched && watched->size == watched->size_at_tick)
        siglongjmp(watched->escape, 1);
    if (watched)
        watched->size_at_tick = watched->size;
}

/* Gives up when libiberty has worked for a while and written nothing. */
static bool run_with_timer(struct demangling *demangling, const char *name)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event._sigev_un._tid = gettid();
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return false;
    sigset_t tick, earlier;
    sigemptyset(&tick);
    sigaddset(&tick, SIGVTALRM);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &tick, &earlier);
    struct timespec period = timespec_of_ns(LONGEST_SILENCE_NS);
    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);

    bool done = run_demanglers(demangling, name);
    timer_delete(timer);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return done;
}

/* It searches C++'s parameter packs, and skips parts of Rust's newer names, without writing. */
static bool may_work_in_silence(const char *name)
{
    return name[1] == 'R' || strstr(name, "Dp") || strstr(name, "sp") || strstr(name, "sZ") ||
           strstr(name, "sP");
}

static bool fits_the_stack(const char *name)
{
    size_t templates = 0, references = 0;
    for (; *name; name++) {
        templates += *name == 'I';
        references += *name == 'R' || *name == 'O';
    }
    return templates * references <= MOST_PAIRS;
}

struct str demangle(struct arena *arena, struct str symbol)
{
    symbol = str_take(without_clone_marks(symbol), LONGEST_NAME);
    if (!is_mangled(symbol))
        return arena_str(arena, symbol);

    /* What is cut off is mostly parameters, which aren't shown. */
    char name[MOST_PARSED_BYTES + 1];
    struct str start = str_take(symbol, MOST_PARSED_BYTES);
    *(char *)mempcpy(name, start.data, start.size) = '\0';

    struct demangling demangling;
    demangling.size = demangling.size_at_tick = 0;
    bool done = (name[1] == 'R' || fits_the_stack(name)) &&
                (may_work_in_silence(name) ? run_with_timer : run_demanglers)(&demangling, name);
    return arena_str(arena, done && demangling.size ? (struct str){demangling.text, demangling.size}
                                                    : symbol);
}
