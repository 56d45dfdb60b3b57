#include "report/figure.h"

#include <math.h>

#include "base/text.h"

struct step {
    const char *symbol;
    double size;
};

static const struct step time_steps[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {0}};
static const struct step byte_steps[] = {
    {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {0},
};

/* Three significant digits, or all of a whole number that needs no scaling. */
static struct figure digits(double value, bool scaled, const char *symbol)
{
    struct figure figure;
    const char *space = *symbol ? " " : "";
    double size = fabs(value);
    if (size >= 0x1p63)
        snprintf(figure.text, sizeof figure.text, "%.3g%s%s", value, space, symbol);
    else if (size >= 99.95 || (!scaled && value == round(value)))
        snprintf(figure.text, sizeof figure.text, "%s%s%s", grouped(llround(value)).text, space,
                 symbol);
    else
        snprintf(figure.text, sizeof figure.text, "%.*f%s%s", size >= 9.995 ? 1 : 2, value, space,
                 symbol);
    return figure;
}

static struct figure scale(double value, const struct step *first)
{
    const struct step *step = first;
    while (step[1].symbol && fabs(value) * first->size / step->size >= 999.5)
        step++;
    return digits(value * first->size / step->size, step != first, step->symbol);
}

struct figure figure_of(double value, enum unit unit)
{
    if (value == 0 || unit == UNIT_COUNT)
        return digits(value, false, "");
    if (unit == UNIT_BYTES)
        return scale(value, byte_steps);
    return scale(value, &time_steps[unit == UNIT_MICROSECONDS]);
}

struct figure figure_share(double part, double whole)
{
    struct figure figure = {"-"};
    double percent = whole == 0 ? 0 : 100 * part / whole;
    if (whole != 0)
        snprintf(figure.text, sizeof figure.text, "%.1f%%", fabs(percent) < 0.05 ? 0 : percent);
    return figure;
}

struct figure figure_signed(struct figure figure)
{
    if (strtod(figure.text, NULL) > 0) {
        memmove(figure.text + 1, figure.text, sizeof figure.text - 2);
        figure.text[0] = '+';
    }
    return figure;
}
