/* Finding one profile's functions in another. */
#include <stdio.h>

#include "profile/match.h"
#include "profile/namesakes.h"
#include "unit.h"

/* From "name:file:line name:file:line". */
static struct profile code_of(const char *text)
{
    struct profile profile;
    profile_init(&profile, PROFILE_TREE);
    for (struct str rest = str_of(text); rest.size;) {
        struct function function = {.name = str_next(&rest, ':'), .kind = CODE_PHP};
        function.file = str_next(&rest, ':');
        uint64_t line;
        assert_true(str_to_u64(str_next(&rest, ' '), 10, &line));
        function.line = (uint32_t)line;
        profile_add_function(&profile, &function);
    }
    return profile;
}

/* `expected` has, for each function of `from`, its index in `to` or "-". */
static void assert_matches(const char *to, const char *from, enum match_purpose purpose,
                           const char *expected)
{
    struct profile ours = code_of(to), theirs = code_of(from);
    uint32_t *matches = profile_match_functions(&ours, &theirs, purpose);
    char actual[10] = "";
    for (size_t i = 0; i < theirs.functions.count; i++)
        actual[i] = (char)(matches[i] == NO_ID ? '-' : '0' + matches[i]);
    assert_string_equal(actual, expected);
    free(matches);
    profile_deinit(&theirs);
    profile_deinit(&ours);
}

TEST(two_deployments_match_though_they_share_a_library)
{
    assert_matches("f:/srv/blue/a.php:3 g:/usr/share/php/g.php:1",
                   "f:/srv/green/a.php:3 g:/usr/share/php/g.php:1", MATCH_TO_ADD, "01");
}

TEST(files_of_one_name_within_a_deployment_stay_apart)
{
    assert_matches("{closure}:/wp/plugins/a/init.php:3", "{closure}:/wp/plugins/b/init.php:3",
                   MATCH_TO_COMPARE, "-");
    assert_matches("f:/blue/index.php:1 {closure}:/blue/cart/view.php:3",
                   "f:/green/index.php:1 {closure}:/green/user/view.php:3", MATCH_TO_ADD, "0-");
}

TEST(closures_move_only_with_a_sign_of_an_edit)
{
    assert_matches("f:/a.php:1 {closure}:/a.php:10", "f:/a.php:1 {closure}:/a.php:20", MATCH_TO_ADD,
                   "0-");
    assert_matches("f:/a.php:1 {closure}:/a.php:10", "f:/a.php:11 {closure}:/a.php:20",
                   MATCH_TO_ADD, "01");
    assert_matches("{closure}:/a.php:10 {closure}:/a.php:20",
                   "{closure}:/a.php:20 {closure}:/a.php:30", MATCH_TO_ADD, "01");
}

static struct profile closures_of_php_84(const char *file, uint32_t first_line)
{
    struct profile profile;
    profile_init(&profile, PROFILE_TREE);
    for (uint32_t line = first_line; line < first_line + 20; line += 10) {
        char name[64];
        snprintf(name, sizeof name, "{closure:%s:%u}", file, line);
        struct function closure = {
            .name = str_of(name), .kind = CODE_PHP, .file = str_of(file), .line = line};
        profile_add_function(&profile, &closure);
    }
    return profile;
}

TEST(closures_match_though_their_names_hold_their_places)
{
    struct profile ours = closures_of_php_84("/releases/1/a.php", 10);
    struct profile others[] = {
        closures_of_php_84("/releases/2/a.php", 10), closures_of_php_84("/releases/1/a.php", 20),
        code_of("{closure}:/releases/2/a.php:10 {closure}:/releases/2/a.php:20")};
    for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
        uint32_t *matches = profile_match_functions(&ours, &others[i], MATCH_TO_ADD);
        assert_memory_equal(matches, ((uint32_t[]){0, 1}), 2 * sizeof *matches);
        free(matches);
        profile_deinit(&others[i]);
    }
    profile_deinit(&ours);
}

TEST(only_a_comparison_follows_a_function_to_another_file)
{
    assert_matches("f:/slow.php:1", "f:/fast.php:1", MATCH_TO_ADD, "-");
    assert_matches("f:/slow.php:1", "f:/fast.php:1", MATCH_TO_COMPARE, "0");
}

TEST(a_title_shows_as_much_of_the_place_as_is_needed)
{
    struct profile code = code_of("f:/x/a/u.php:1 f:/x/b/u.php:1 f:/x/v.php:2 g:/x/v.php:9");
    const char *expected[] = {"f (a/u.php:1)", "f (b/u.php:1)", "f (v.php:2)", "g"};
    struct arena arena = {0};
    const struct str *titles = profile_titles(&code, &arena);
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
        assert_string_equal(titles[i].data, expected[i]);
    arena_deinit(&arena);
    profile_deinit(&code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_deployments_match_though_they_share_a_library),
        cmocka_unit_test(files_of_one_name_within_a_deployment_stay_apart),
        cmocka_unit_test(closures_move_only_with_a_sign_of_an_edit),
        cmocka_unit_test(closures_match_though_their_names_hold_their_places),
        cmocka_unit_test(only_a_comparison_follows_a_function_to_another_file),
        cmocka_unit_test(a_title_shows_as_much_of_the_place_as_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
