/* Means, and confidence intervals for the difference between two means. */
#pragma once

/* The running statistics of a series of numbers. All zeroes is the empty series. */
struct moments {
    double count, mean, lowest, highest;
    double squares; /* the sum of squared distances from the mean */
};

/* Adds `value` to the series, `times` times. */
void moments_add(struct moments *moments, double value, double times);

/* How far the difference of two series' means may be off. */
struct spread {
    double error; /* its standard error */
    double degrees_of_freedom;
};

/* Each series needs at least two numbers, and its variance is taken to be at least
 * `least_variance`. Welch's method lets the two variances differ; Student's assumes that they are
 * equal. */
struct spread welch_spread(struct moments a, struct moments b, double least_variance);
struct spread student_spread(struct moments a, struct moments b, double least_variance);

/* The t that Student's distribution exceeds, on either side, with probability `risk`. */
double t_quantile(double risk, double degrees_of_freedom);
