#include <signal.h>

#include "dump/write.h"

#define CODE(signal, code)  \
    {                       \
        signal, code, #code \
    }

enum { ANY_SIGNAL = 0 };

static const struct {
    int signal, code;
    const char *name;
} codes[] = {
    CODE(ANY_SIGNAL, SI_USER),   CODE(ANY_SIGNAL, SI_KERNEL), CODE(ANY_SIGNAL, SI_QUEUE),
    CODE(ANY_SIGNAL, SI_TIMER),  CODE(ANY_SIGNAL, SI_TKILL),  CODE(SIGSEGV, SEGV_MAPERR),
    CODE(SIGSEGV, SEGV_ACCERR),  CODE(SIGSEGV, SEGV_BNDERR),  CODE(SIGSEGV, SEGV_PKUERR),
    CODE(SIGBUS, BUS_ADRALN),    CODE(SIGBUS, BUS_ADRERR),    CODE(SIGBUS, BUS_OBJERR),
    CODE(SIGBUS, BUS_MCEERR_AR), CODE(SIGBUS, BUS_MCEERR_AO), CODE(SIGILL, ILL_ILLOPC),
    CODE(SIGILL, ILL_ILLOPN),    CODE(SIGILL, ILL_ILLADR),    CODE(SIGILL, ILL_ILLTRP),
    CODE(SIGILL, ILL_PRVOPC),    CODE(SIGILL, ILL_PRVREG),    CODE(SIGILL, ILL_COPROC),
    CODE(SIGILL, ILL_BADSTK),    CODE(SIGFPE, FPE_INTDIV),    CODE(SIGFPE, FPE_INTOVF),
    CODE(SIGFPE, FPE_FLTDIV),    CODE(SIGFPE, FPE_FLTOVF),    CODE(SIGFPE, FPE_FLTUND),
    CODE(SIGFPE, FPE_FLTRES),    CODE(SIGFPE, FPE_FLTINV),    CODE(SIGFPE, FPE_FLTSUB),
    CODE(SIGTRAP, TRAP_BRKPT),   CODE(SIGTRAP, TRAP_TRACE),
};

struct str signal_code_name(const struct process_dump *process)
{
    for (size_t i = 0; process->has_signal_code && i < ARRAY_SIZE(codes); i++)
        if (codes[i].code == process->signal_code &&
            (codes[i].signal == ANY_SIGNAL || codes[i].signal == process->signal))
            return str_of(codes[i].name);
    return STR("");
}
