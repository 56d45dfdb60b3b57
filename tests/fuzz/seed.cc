// Built into the fuzzers' seeds: a few hundred bytes of code with a little of everything, namely
// scopes, inlined calls, a lambda, clones, a PLT stub and an unwind rule that is an expression.
extern "C" __attribute__((weak)) void elsewhere(void *);

namespace shop
{
volatile int count;

template <class Item> struct Cart {
    static void add(Item item)
    {
        for (Item i = 0; i < item; i++)
            count = count + 1;
    }
};

__attribute__((noinline)) static void pay(int amount, int unused)
{
    alignas(64) char aligned[64];
    auto twice = [&] { Cart<long>::add(amount * 2L); };
    twice();
    if (count < 0) {
        elsewhere(aligned);
        elsewhere(__builtin_alloca(count));
    }
    if (count > 1)
        __builtin_trap();
}
} // namespace shop

extern "C" __attribute__((section(".text.startup"))) void _start()
{
    shop::Cart<int>::add(3);
    shop::pay(shop::count, 1);
    shop::count = 0;
}
