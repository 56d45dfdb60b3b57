#include <math.h>
#include <stdio.h>

#include "profile/diff.h"
#include "profile/statistics.h"
#include "profile/trail.h"
#include "profiles.h"

#define assert_near(actual, expected, tolerance)                                   \
    do {                                                                           \
        if (!(fabs((actual) - (expected)) <= (tolerance)))                         \
            fail_msg("expected %g, got %g", (double)(expected), (double)(actual)); \
    } while (0)

static void add_run(struct diff *diff, enum side side, struct profile run)
{
    assert_ok(diff_add_run(diff, side, &run));
    profile_deinit(&run);
}

/* Each side is the texts of its runs, with '|' between them. */
static struct diff diff_of(struct profile (*parse)(const char *), const char *before,
                           const char *after)
{
    struct diff diff;
    diff_init(&diff);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        for (struct str rest = str_of(side == BEFORE ? before : after); rest.size;) {
            char *text = str_dup(str_next(&rest, '|'));
            add_run(&diff, side, parse(text));
            free(text);
        }
    }
    diff_finish(&diff);
    return diff;
}

static const struct change *self_of(const struct diff *diff, const char *name)
{
    vector_each (function, &diff->functions)
        if (str_equal(function->name, str_of(name)))
            return function->self;
    abort();
}

TEST(t_quantiles_match_the_tables)
{
    static const double rows[][3] = {
        {0.05, 1, 12.706},   {0.05, 2, 4.303},   {0.05, 5, 2.571},   {0.05, 10, 2.228},
        {0.05, 30, 2.042},   {0.05, 120, 1.980}, {0.05, 1e5, 1.960}, {0.01, 4, 4.604},
        {0.001, 1, 636.619}, {0.001, 8, 5.041},  {0.5, 1, 1.000},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
        assert_near(t_quantile(rows[i][0], rows[i][1]), rows[i][2], 0.0006);
    /* With one and with two degrees of freedom there are closed forms. */
    double risk = 1e-7, rest = 1 - risk;
    assert_near(t_quantile(risk, 1) * tan(M_PI * risk / 2), 1, 1e-6);
    assert_near(t_quantile(risk, 2) / (rest * sqrt(2 / (1 - rest * rest))), 1, 1e-6);
}

TEST(a_diffs_total_has_welchs_interval)
{
    /* The variances are 100 and 400, so the error is 12.910 at 2.941 degrees of freedom. */
    struct diff diff = diff_of(trace_of, ">m=990|>m=1000|>m=1010", ">m=1080|>m=1100|>m=1120");
    assert_near(diff.totals[0].high - 100, 12.910 * t_quantile(0.05, 2.9412), 0.01);
    assert_near(diff.totals[0].low, 58.4, 0.1);
    assert_true(change_exceeds(&diff.totals[0], 9.9));
    assert_false(change_exceeds(&diff.totals[0], 10));
    diff_deinit(&diff);

    diff = diff_of(trace_of, ">m=500|>m=1000|>m=1500", ">m=700|>m=1200|>m=1700");
    assert_int_equal(diff.totals[0].verdict, VERDICT_UNPROVEN);
    assert_int_equal(diff_gate(&diff, 0, 5), GATE_UNPROVEN);
    diff_deinit(&diff);
}

TEST(a_run_without_a_function_counts_as_zero_in_its_mean)
{
    struct diff diff =
        diff_of(trace_of, ">m=900 m>f=600|>m=900|>m=900", ">m=900 m>f=200|>m=900 m>f=200");
    assert_near(self_of(&diff, "f")->before, 200, 1e-9);
    assert_near(self_of(&diff, "f")->after, 200, 1e-9);
    assert_int_equal(self_of(&diff, "f")->verdict, VERDICT_NOISE);
    diff_deinit(&diff);
}

TEST(a_new_function_is_proven_though_other_calls_vary)
{
    struct diff diff =
        diff_of(trace_of, ">m=999 m>a=1 m>b=1 m>c=1 m>d=1|>m=999|>m=999|>m=999|>m=999",
                ">m=999 m>f=10|>m=999 m>f=900|>m=999 m>f=20|>m=999 m>f=30|>m=999 m>f=40");
    assert_int_equal(self_of(&diff, "f")[diff.calls_metric].verdict, VERDICT_GREW);
    assert_int_equal(self_of(&diff, "f")[0].verdict, VERDICT_GREW);
    assert_near(self_of(&diff, "f")[0].low, 0, 0);
    assert_int_equal(self_of(&diff, "a")[0].verdict, VERDICT_NOISE);
    diff_deinit(&diff);
}

TEST(single_runs_prove_a_change_in_calls_but_not_in_time)
{
    struct diff diff = diff_of(trace_of, ">m=100 m>f=10", ">m=9000 m>f=10 m>f=8000");
    assert_false(diff.has_intervals);
    assert_int_equal(self_of(&diff, "f")[0].verdict, VERDICT_UNPROVEN);
    assert_int_equal(self_of(&diff, "f")[diff.calls_metric].verdict, VERDICT_GREW);
    assert_false(change_exceeds(&diff.totals[0], 5));
    diff_deinit(&diff);
}

TEST(a_longer_recording_changes_no_functions_share)
{
    struct diff diff = diff_of(samples_of, "m;f=300 m;g=100|m;f=310 m;g=100|m;f=290 m;g=100",
                               "m;f=3000 m;g=1000|m;f=3100 m;g=1000|m;f=2900 m;g=1000");
    assert_true(diff.in_shares);
    assert_near(self_of(&diff, "f")->before, 75, 0.1);
    assert_near(self_of(&diff, "f")->after, self_of(&diff, "f")->before, 1e-9);
    assert_int_equal(self_of(&diff, "f")->verdict, VERDICT_NOISE);
    diff_deinit(&diff);
}

TEST(a_faster_sampling_rate_changes_no_total)
{
    struct diff diff;
    diff_init(&diff);
    for (int run = 0; run < 4; run++) {
        struct profile profile = samples_of(run < 2 ? "m=100" : "m=1000");
        profile.period_ns = run < 2 ? 10000 : 1000;
        add_run(&diff, run < 2 ? BEFORE : AFTER, profile);
    }
    diff_finish(&diff);
    assert_near(diff.totals[0].after, 100, 1e-9);
    diff_deinit(&diff);
}

enum { FUNCTIONS = 200, TRIALS = 200 };

enum noise { NORMAL, SKEWED, VERY_SKEWED, SPIKY, TINY, JITTERY_CALLS, RARE_SAMPLES };

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

/* The first function takes `slowdown` times as long as the others. */
static struct profile noisy_run(enum noise noise, double slowdown, uint64_t *seed)
{
    struct profile run = noise == RARE_SAMPLES ? samples_of("") : empty_trace();
    for (int i = 0; i < FUNCTIONS; i++) {
        char name[16];
        snprintf(name, sizeof name, "f%d", i);
        double time = noise == SKEWED ? 1000 * exp(normal(seed) / 2) : 1000 + 50 * normal(seed);
        if (noise == VERY_SKEWED)
            time = 1000 * exp(normal(seed));
        if (noise == SPIKY && uniform(seed) < 0.1)
            time *= 10;
        if (noise == TINY || noise == RARE_SAMPLES)
            time = 2 * uniform(seed);
        int64_t values[] = {(int64_t)(time * (i ? 1 : slowdown)),
                            5 + (noise == JITTERY_CALLS && uniform(seed) < 0.5)};
        if (noise == RARE_SAMPLES)
            add_chain(&run, name, NO_LABELS, values);
        else
            add_call(&run, STR(""), str_of(name), values);
    }
    return run;
}

static struct diff noisy_diff(enum noise noise, const int runs[2], double slowdown, uint64_t *seed)
{
    struct diff diff;
    diff_init(&diff);
    for (enum side side = BEFORE; side <= AFTER; side++)
        for (int i = 0; i < runs[side]; i++)
            add_run(&diff, side, noisy_run(noise, side == AFTER ? slowdown : 1, seed));
    diff_finish(&diff);
    return diff;
}

static int count_changes(const struct diff *diff)
{
    int count = 0;
    vector_each (function, &diff->functions)
        for (size_t i = 0; i < diff->metric_count; i++)
            count += change_is_proven(&function->self[i]);
    return count;
}

TEST(noise_is_called_a_change_in_under_one_diff_of_twenty)
{
    static const struct {
        enum noise noise;
        int runs[2];
    } cases[] = {
        {NORMAL, {2, 2}},        {NORMAL, {5, 5}},       {NORMAL, {2, 10}},
        {SKEWED, {5, 5}},        {TINY, {3, 3}},         {JITTERY_CALLS, {3, 3}},
        {JITTERY_CALLS, {5, 5}}, {RARE_SAMPLES, {3, 3}}, {VERY_SKEWED, {10, 10}},
        {VERY_SKEWED, {5, 20}},  {SPIKY, {10, 10}},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        int false_alarms = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            struct diff diff = noisy_diff(cases[i].noise, cases[i].runs, 1, &seed);
            false_alarms += count_changes(&diff) > 0;
            diff_deinit(&diff);
        }
        assert_in_range(false_alarms, 0, TRIALS / 20);
    }
}

TEST(the_totals_interval_misses_one_time_in_twenty)
{
    uint64_t seed = 2;
    int misses = 0;
    for (int trial = 0; trial < 4000; trial++) {
        struct moments a = {0}, b = {0};
        for (int i = 0; i < 5; i++)
            moments_add(&a, 1e9 + 3 * normal(&seed), 1);
        for (int i = 0; i < 8; i++)
            moments_add(&b, 1e9 + normal(&seed), 1);
        struct spread spread = welch_spread(a, b, 0);
        misses +=
            fabs(a.mean - b.mean) > t_quantile(0.05, spread.degrees_of_freedom) * spread.error;
    }
    assert_in_range(misses, 160, 250);
}

static double skewed_time(enum noise noise, uint64_t *seed)
{
    if (noise == SPIKY)
        return (1000 + 50 * normal(seed)) * (uniform(seed) < 0.1 ? 10 : 1);
    return 1000 * exp(normal(seed) / (noise == SKEWED ? 2 : 1));
}

static void add_request(struct diff *diff, enum side side, const char *path, double time)
{
    struct profile run = empty_trace();
    add_call(&run, STR(""), STR("main()"), (int64_t[]){(int64_t)time, 1});
    profile_set_fact(&run, STR("path"), str_of(path));
    add_run(diff, side, run);
}

TEST(skewed_times_fail_a_gate_in_under_one_diff_of_twenty_whatever_the_mix)
{
    enum { GATES = 400 };
    /* Runs of a fast path and of a slow one, on each side. */
    static const int mixes[][2][2] = {{{10, 0}, {10, 0}}, {{5, 0}, {5, 0}}, {{5, 0}, {20, 0}},
                                      {{20, 0}, {5, 0}},  {{8, 2}, {2, 8}}, {{10, 10}, {10, 10}}};
    uint64_t seed = 4;
    for (enum noise noise = SKEWED; noise <= SPIKY; noise++) {
        for (size_t mix = 0; mix < ARRAY_SIZE(mixes); mix++) {
            int failed = 0;
            for (int trial = 0; trial < GATES; trial++) {
                struct diff diff;
                diff_init(&diff);
                for (enum side side = BEFORE; side <= AFTER; side++)
                    for (int slow = 0; slow < 2; slow++)
                        for (int i = 0; i < mixes[mix][side][slow]; i++)
                            add_request(&diff, side, slow ? "/slow" : "/fast",
                                        skewed_time(noise, &seed) * (slow ? 5 : 1));
                diff_finish(&diff);
                failed += diff_gate(&diff, 0, 0) == GATE_FAILED;
                diff_deinit(&diff);
            }
            assert_in_range(failed, 0, GATES / 20 - 1);
        }
    }
}

TEST(trimming_gives_the_mean_and_the_squares_of_yuens_test)
{
    struct moments all = {0};
    static const double values[] = {4, 100, 2, 1, 6};
    for (size_t i = 0; i < ARRAY_SIZE(values); i++)
        moments_add(&all, values[i], 1);
    assert_true(moments_have_outlier(all));
    struct moments trimmed = moments_trim(all); /* winsorised: 2 2 4 6 6 */
    assert_near(trimmed.count, 3, 0);
    assert_near(trimmed.mean, 4, 1e-9);
    assert_near(trimmed.squares, 16, 1e-9);
}

TEST(one_odd_run_on_either_side_hides_no_change)
{
    static const char *const sides[][2] = {
        {">m=100|>m=101|>m=99|>m=102|>m=98|>m=9000", ">m=150|>m=151|>m=149|>m=152|>m=148|>m=150"},
        {">m=100|>m=101|>m=99|>m=102|>m=98|>m=100", ">m=150|>m=151|>m=149|>m=152|>m=148|>m=9000"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
        struct diff diff = diff_of(trace_of, sides[i][BEFORE], sides[i][AFTER]);
        assert_int_equal(diff_gate(&diff, 0, 40), GATE_FAILED);
        assert_near(change_difference(&diff.totals[0]), 50, 1);
        assert_true(fabs(change_difference(diff.totals[0].of_all_runs)) > 1000);
        assert_int_equal(self_of(&diff, "m")->verdict, VERDICT_GREW);
        diff_deinit(&diff);
    }
}

static void assert_trail(const char *before, const char *after, const char *expected)
{
    struct diff diff = diff_of(trace_of, before, after);
    trail steps = trail_find(&diff, 0);
    struct buffer text = {0};
    vector_each (step, &steps)
        buffer_printf(&text, "%.*s%+g%s",
                      STR_ARG(profile_name(&diff.code, step->call->edge.callee)),
                      change_difference(step->call->changes), step->is_end ? "." : ">");
    assert_string_equal(buffer_c_string(&text), expected);
    buffer_deinit(&text);
    vector_deinit(&steps);
    diff_deinit(&diff);
}

TEST(a_trail_forks_to_the_calls_that_hold_most_of_the_change)
{
    assert_trail(">m=100 m>old=50", ">m=200 m>a=90 a>x=80 m>b=55 m>tiny=5",
                 "m+100>a+90>x+80.b+55.old-50.");
    assert_trail(">m=200 m>a=150", ">m=100 m>a=50", "m-100>a-100.");
}

TEST(a_trail_ends_in_cycles_and_at_a_function_that_others_made_slower)
{
    assert_trail(">m=10", ">m=110 m>a=100 a>b=90 b>a=50", "m+100>a+100>b+90>a+50.");
    assert_trail(">m=10", ">m=110 m>a=80 m>s=20 a>s=80 s>x=100", "m+100>a+80>s+80>x+100.s+20.");
}

TEST(a_real_change_stands_out_from_the_noise)
{
    uint64_t seed = 3;
    struct diff diff = noisy_diff(NORMAL, (int[]){10, 10}, 1.2, &seed);
    assert_int_equal(self_of(&diff, "f0")->verdict, VERDICT_GREW);
    assert_int_equal(count_changes(&diff), 1);
    diff_deinit(&diff);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_quantiles_match_the_tables),
        cmocka_unit_test(a_diffs_total_has_welchs_interval),
        cmocka_unit_test(a_run_without_a_function_counts_as_zero_in_its_mean),
        cmocka_unit_test(a_new_function_is_proven_though_other_calls_vary),
        cmocka_unit_test(single_runs_prove_a_change_in_calls_but_not_in_time),
        cmocka_unit_test(a_longer_recording_changes_no_functions_share),
        cmocka_unit_test(a_faster_sampling_rate_changes_no_total),
        cmocka_unit_test(noise_is_called_a_change_in_under_one_diff_of_twenty),
        cmocka_unit_test(the_totals_interval_misses_one_time_in_twenty),
        cmocka_unit_test(skewed_times_fail_a_gate_in_under_one_diff_of_twenty_whatever_the_mix),
        cmocka_unit_test(trimming_gives_the_mean_and_the_squares_of_yuens_test),
        cmocka_unit_test(one_odd_run_on_either_side_hides_no_change),
        cmocka_unit_test(a_trail_forks_to_the_calls_that_hold_most_of_the_change),
        cmocka_unit_test(a_trail_ends_in_cycles_and_at_a_function_that_others_made_slower),
        cmocka_unit_test(a_real_change_stands_out_from_the_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
