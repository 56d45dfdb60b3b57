#include "base/text.h"
#include "profiles.h"
#include "report/figure.h"
#include "top/figures.h"

static void check_fitted(struct str text, size_t width, const char *expected)
{
    struct buffer fitted = {0};
    append_fitted(&fitted, text, width);
    assert_string_equal(buffer_c_string(&fitted), expected);
    buffer_deinit(&fitted);
}

TEST(figures_have_readable_units)
{
    static const struct {
        double value;
        enum unit unit;
        const char *text;
    } rows[] = {
        {0, UNIT_MICROSECONDS, "0"},
        {7, UNIT_MICROSECONDS, "7 us"},
        {999, UNIT_MICROSECONDS, "999 us"},
        {1000, UNIT_MICROSECONDS, "1.00 ms"},
        {999600, UNIT_MICROSECONDS, "1.00 s"},
        {4.2e9, UNIT_MICROSECONDS, "4,200 s"},
        {12345, UNIT_NANOSECONDS, "12.3 us"},
        {-1536, UNIT_BYTES, "-1.50 KiB"},
        {3 << 20, UNIT_BYTES, "3.00 MiB"},
        {1234567, UNIT_COUNT, "1,234,567"},
        {2.5, UNIT_COUNT, "2.50"},
        {0x1p63, UNIT_COUNT, "9.22e+18"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
        assert_string_equal(figure_of(rows[i].value, rows[i].unit).text, rows[i].text);
    assert_string_equal(figure_share(1, 0).text, "-");
    assert_string_equal(figure_share(-1, 1e6).text, "0.0%");
    assert_string_equal(figure_signed(figure_share(1, 8)).text, "+12.5%");
}

TEST(a_name_that_is_too_wide_loses_its_middle)
{
    check_fitted(STR("Vendor\\Package\\Cache::lock"), 26, "Vendor\\Package\\Cache::lock");
    check_fitted(STR("Vendor\\Package\\Cache::lock"), 19, "Vendo...Cache::lock");
    check_fitted(STR("abcdef"), 2, "..");
    check_fitted(STR("a\033[2J\xff"), 20, "a\\x1b[2J\\xff");
}

TEST(fitting_wide_characters_splits_none_and_fills_the_width)
{
    struct str name = STR("関数の名前がaとても長いe\xcc\x81場合");
    assert_int_equal(display_width(name), 28);
    for (size_t width = 0; width < 30; width++) {
        struct buffer fitted = {0};
        append_fitted(&fitted, name, width);
        assert_true(utf8_is_valid(buffer_str(&fitted)));
        /* Each of the two cuts may fall inside a wide character, and so waste a column. */
        size_t shown = display_width(buffer_str(&fitted));
        assert_true(shown <= width && shown + 2 >= width);
        buffer_deinit(&fitted);
    }
}

TEST(the_live_view_fits_every_size)
{
    struct profile tree = samples_of("main;a_function_with_a_long_name=3 main;b;c;d;e;f=1");
    profile_add_note(&tree, STR("2 of 100 rounds were missed"));
    struct summary summary;
    assert_ok(summary_init(&summary, &tree));
    struct top_thread thread = {.id = 812,
                                .state = 'S',
                                .name = STR("php-fpm\n"),
                                .request = STR("GET /checkout"),
                                .wait = STR("flock")};
    struct top_thread threads[] = {thread, thread, thread};
    struct top_data data = {STR("title"), &summary, threads, ARRAY_SIZE(threads)};
    for (size_t height = 0; height < 20; height++) {
        for (size_t width = 0; width < 70; width++) {
            struct top_page page = {0};
            struct top_choices choices = {.scroll = {1000, 1}};
            top_lay_out(&data, &choices, width, height, &page);
            assert_int_equal(page.lines.count, height < 15 ? height : 15);
            vector_each (line, &page.lines)
                assert_true(display_width(line->text) <= width);
            top_page_deinit(&page);
        }
    }
    summary_deinit(&summary);
    profile_deinit(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_have_readable_units),
        cmocka_unit_test(a_name_that_is_too_wide_loses_its_middle),
        cmocka_unit_test(fitting_wide_characters_splits_none_and_fills_the_width),
        cmocka_unit_test(the_live_view_fits_every_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
