#include "profile/statistics.h"

#include <math.h>

enum { MOST_TERMS = 500, BISECTIONS = 60 };

/* Welford's method, which stays accurate when the numbers are large and close together. */
void moments_add(struct moments *moments, double value, double times)
{
    if (times == 0)
        return;
    moments->lowest = moments->count == 0 ? value : fmin(moments->lowest, value);
    moments->highest = moments->count == 0 ? value : fmax(moments->highest, value);
    double distance = value - moments->mean, share = times / (moments->count + times);
    moments->squares += distance * distance * moments->count * share;
    moments->mean += distance * share;
    moments->count += times;
}

static double variance(struct moments moments, double least)
{
    return fmax(moments.squares / (moments.count - 1), least);
}

struct spread welch_spread(struct moments a, struct moments b, double least_variance)
{
    double of_a = variance(a, least_variance) / a.count,
           of_b = variance(b, least_variance) / b.count;
    double sum = of_a + of_b;
    if (sum == 0)
        return (struct spread){0, a.count + b.count - 2};
    return (struct spread){sqrt(sum),
                           sum * sum / (of_a * of_a / (a.count - 1) + of_b * of_b / (b.count - 1))};
}

struct spread student_spread(struct moments a, struct moments b, double least_variance)
{
    double freedom = a.count + b.count - 2;
    double pooled = fmax((a.squares + b.squares) / freedom, least_variance);
    return (struct spread){sqrt(pooled * (1 / a.count + 1 / b.count)), freedom};
}

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). */
static double incomplete_beta(double x, double a, double b)
{
    if (x > (a + 1) / (a + b + 2))
        return 1 - incomplete_beta(1 - x, b, a);
    double fraction = 1, above = 1, below = 0;
    for (int term = 1; term < MOST_TERMS; term++) {
        double m = floor(term / 2.0);
        double d =
            (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + term - 1) * (a + term));
        below = 1 / (1 + d * below);
        above = 1 + d / above;
        fraction *= above * below;
        if (fabs(above * below - 1) < 1e-14)
            break;
    }
    double front = lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x);
    return exp(front) / (a * fraction);
}

double t_quantile(double risk, double degrees_of_freedom)
{
    double low = 1e-3, high = 1e15;
    for (int i = 0; i < BISECTIONS; i++) {
        double t = sqrt(low * high), x = degrees_of_freedom / (degrees_of_freedom + t * t);
        if (incomplete_beta(x, degrees_of_freedom / 2, 0.5) > risk)
            low = t;
        else
            high = t;
    }
    return high;
}
