/* Means, and confidence intervals for the difference between two means. */
#pragma once

#include <stdbool.h>

/* The running statistics of a series of numbers. All zeroes is the empty series. */
struct moments {
    double count, mean, lowest, highest;
    double next_lowest, next_highest; /* infinite while there is only one number */
    double squares;                   /* the sum of squared distances from the mean */
};

/* Adds `value` to the series, `times` times. */
void moments_add(struct moments *moments, double value, double times);
void moments_merge(struct moments *moments, struct moments more);

/* Whether one number lies further from the others than they lie apart. */
bool moments_have_outlier(struct moments moments);

/* The series without its lowest and its highest number, for Yuen's test. `squares` is that of the
 * winsorised series, so the spreads below are right for the trimmed mean. It needs four numbers. */
struct moments moments_trim(struct moments moments);

/* How far the difference of two series' means may be off. */
struct spread {
    double error; /* its standard error */
    double degrees_of_freedom;
};

/* The two series need three numbers between them. A variance is taken to be at least
 * `least_variance`. Welch's method lets the two variances differ; Student's assumes that they are
 * equal. */
struct spread welch_spread(struct moments a, struct moments b, double least_variance);
struct spread student_spread(struct moments a, struct moments b, double least_variance);

/* The spread of `sum + weight * part`, by Satterthwaite's formula. Start with all zeroes. */
struct spread spread_add(struct spread sum, struct spread part, double weight);

/* The t that Student's distribution exceeds, on either side, with probability `risk`. */
double t_quantile(double risk, double degrees_of_freedom);
