// Functions with mangled names. The tests compile this, so that building needs no C++ compiler.
// Each function calls the one before it.
#include <utility>

#include "target.h"

// As rustc mangles them, in its older way and its newer one.
WHOLE void rust_legacy() __asm__("_ZN4shop4cart28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE");
WHOLE void rust_v0() __asm__("_RNvNtCs1234_4shop4cart8checkout");

void rust_legacy()
{
    ready();
    PARK();
}

void rust_v0()
{
    rust_legacy();
    KEEP_FRAME();
}

namespace store
{
template <typename T> struct Gate {
    __attribute__((always_inline)) void pass() const
    {
        rust_v0();
        KEEP_FRAME();
    }

    WHOLE void wait(unsigned long) const
    {
        pass();
    }
};

namespace
{
INLINED void log_line()
{
    Gate<std::pair<int, long>>().wait(1);
    KEEP_FRAME();
}
} // namespace

struct Worker {
    WHOLE void operator()(int)
    {
        log_line();
    }
};
} // namespace store

int main()
{
    become_target();
    store::Worker()(1);
    return 0;
}
