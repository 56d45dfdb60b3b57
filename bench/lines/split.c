/* Spends its time on three lines, in the ratio 6 to 3 to 1, until it is killed. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a statement
#define SPIN(count)                   \
    for (int i = 0; i < (count); i++) \
    state = state * state + 1
// NOLINTEND(bugprone-macro-parentheses)

int main(void)
{
    for (volatile unsigned long state = 1;;) {
        SPIN(60000);
        SPIN(30000);
        SPIN(10000);
    }
}
