#include "profile/statistics.h"

#include <math.h>

enum { MOST_TERMS = 500, BISECTIONS = 40 };

/* Chan's method, which stays accurate when the numbers are large and close together. */
void moments_merge(struct moments *moments, struct moments more)
{
    struct moments old = *moments;
    if (old.count == 0 || more.count == 0) {
        *moments = old.count == 0 ? more : old;
        return;
    }
    double distance = more.mean - old.mean, share = more.count / (old.count + more.count);
    *moments = (struct moments){
        .count = old.count + more.count,
        .mean = old.mean + distance * share,
        .lowest = fmin(old.lowest, more.lowest),
        .highest = fmax(old.highest, more.highest),
        .next_lowest = fmin(fmax(old.lowest, more.lowest), fmin(old.next_lowest, more.next_lowest)),
        .next_highest =
            fmax(fmin(old.highest, more.highest), fmax(old.next_highest, more.next_highest)),
        .squares = old.squares + more.squares + distance * distance * old.count * share,
    };
}

void moments_add(struct moments *moments, double value, double times)
{
    if (times > 0)
        moments_merge(moments,
                      (struct moments){times, value, value, value, times > 1 ? value : INFINITY,
                                       times > 1 ? value : -INFINITY, 0});
}

bool moments_have_outlier(struct moments moments)
{
    double core = moments.next_highest - moments.next_lowest;
    double above = moments.highest - moments.next_highest,
           below = moments.next_lowest - moments.lowest;
    return fabs(above - below) > core;
}

static double square(double value)
{
    return value * value;
}

struct moments moments_trim(struct moments all)
{
    double low = all.lowest - all.mean, next_low = all.next_lowest - all.mean;
    double high = all.highest - all.mean, next_high = all.next_highest - all.mean;
    double squares = all.squares - square(low) - square(high) + square(next_low) +
                     square(next_high) - square(next_low + next_high - low - high) / all.count;
    bool is_flat = all.next_lowest == all.next_highest; /* then leave no rounding error */
    return (struct moments){
        .count = all.count - 2,
        .mean = is_flat ? all.next_lowest : all.mean - (low + high) / (all.count - 2),
        .squares = is_flat ? 0 : fmax(squares, 0),
    };
}

static double variance(struct moments moments, double least)
{
    return fmax(moments.squares / (moments.count - 1), least);
}

struct spread welch_spread(struct moments a, struct moments b, double least_variance)
{
    if (a.count < 2 || b.count < 2)
        return student_spread(a, b, least_variance);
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

struct spread spread_add(struct spread sum, struct spread part, double weight)
{
    part.error *= weight;
    if (sum.error == 0 || part.error == 0)
        return sum.error == 0 ? part : sum;
    double ours = square(sum.error), theirs = square(part.error);
    return (struct spread){sqrt(ours + theirs),
                           square(ours + theirs) / (square(ours) / sum.degrees_of_freedom +
                                                    square(theirs) / part.degrees_of_freedom)};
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
