#include "profile/package.h"
#include "unit.h"

static void check(const struct package_clues *clues, const char *name, const char *file,
                  const char *expected, enum package_role role)
{
    struct package package = package_of(clues, str_of(name), str_of(file));
    assert_str(package.name, expected);
    assert_int_equal(package.role, role);
}

static void check_path(const char *file, const char *expected, enum package_role role)
{
    check(&(struct package_clues){0}, "f", file, expected, role);
}

TEST(wordpress_plugins_and_themes_are_known_by_their_folders)
{
    check_path("/www/wp-content/plugins/shop/inc/cart.php", "shop", PACKAGE_PLUGIN);
    check_path("/www/wp-content/plugins/hello.php", "hello", PACKAGE_PLUGIN);
    check_path("/www/wp-content/mu-plugins/tracker.php", "tracker", PACKAGE_PLUGIN);
    check_path("/www/web/app/themes/sage/index.php", "sage", PACKAGE_PLUGIN);
    check_path("/www/wp-includes/plugin.php", "WordPress", PACKAGE_LIBRARY);
    check_path("/www/wp-settings.php", "WordPress", PACKAGE_LIBRARY);
}

TEST(a_library_inside_a_plugin_is_part_of_the_plugin)
{
    check_path("/www/wp-content/plugins/shop/vendor/psr/log/Log.php", "shop", PACKAGE_PLUGIN);
    check_path("/w/extensions/Cite/vendor/psr/log/Log.php", "Cite", PACKAGE_PLUGIN);
    check_path("/vendor/a/b/wp-content/plugins/shop/shop.php", "shop", PACKAGE_PLUGIN);
}

TEST(composer_packages_have_their_makers_names)
{
    check_path("/app/vendor/twig/twig/src/Lexer.php", "twig/twig", PACKAGE_LIBRARY);
    check_path("vendor/twig/extra/extensions/Intl/A.php", "twig/extra", PACKAGE_LIBRARY);
    check_path("/app/vendor/composer/ClassLoader.php", "composer", PACKAGE_LIBRARY);
}

TEST(drupals_own_modules_are_not_plugins)
{
    check_path("/d/web/modules/contrib/token/src/Token.php", "token", PACKAGE_PLUGIN);
    check_path("/d/web/themes/custom/mine/mine.theme", "mine", PACKAGE_PLUGIN);
    check_path("/d/sites/all/modules/views/includes/view.inc", "views", PACKAGE_PLUGIN);
    check_path("/d/modules/shop/shop.module", "shop", PACKAGE_PLUGIN);
    check_path("/d/core/modules/node/src/Node.php", "node", PACKAGE_LIBRARY);
    check_path("/d/core/lib/Drupal/Core/DrupalKernel.php", "Drupal", PACKAGE_LIBRARY);
}

TEST(mediawikis_core_is_what_lies_beside_its_entry_point)
{
    struct package_clues clues = {0};
    package_clues_add(&clues, STR("MediaWiki::run"), STR("/w/includes/MediaWiki.php"));
    check(&clues, "Parser::parse", "/w/includes/parser/Parser.php", "MediaWiki", PACKAGE_LIBRARY);
    check(&clues, "f", "/w/includes/skins/Hook/A.php", "MediaWiki", PACKAGE_LIBRARY);
    check(&clues, "f", "/w/skins/Vector/includes/Hooks.php", "Vector", PACKAGE_PLUGIN);
    check(&clues, "f", "/other/includes/A.php", "", PACKAGE_UNKNOWN);
    package_clues_deinit(&clues);
}

TEST(other_code_belongs_to_its_top_namespace)
{
    struct package_clues none = {0};
    check(&none, "App\\Cart::add", "/app/src/Cart.php", "App", PACKAGE_LIBRARY);
    check(&none, "MediaWiki\\Extension\\Cite\\Hooks::run", "", "Cite", PACKAGE_PLUGIN);
    check(&none, "Drupal\\token\\Token::scan", "", "token", PACKAGE_LIBRARY);
    check(&none, "PDO::query#SELECT '\\n'", "", "", PACKAGE_UNKNOWN);
}

TEST(a_wordpress_trace_gives_functions_to_the_plugin_that_they_are_named_after)
{
    struct package_clues clues = {0};
    package_clues_add(&clues, STR("WP_Hook::do_action"), STR(""));
    package_clues_add(&clues, STR("load::shop/shop.php"), STR(""));
    package_clues_add(&clues, STR("run_init::shop-tax/shop-tax.php@2"), STR(""));
    check(&clues, "shop_init", "", "shop", PACKAGE_PLUGIN);
    check(&clues, "Shop_Tax::rate", "", "shop-tax", PACKAGE_PLUGIN);
    check(&clues, "run_init::shop/cart.php", "", "shop", PACKAGE_PLUGIN);
    check(&clues, "shopping_list", "", "", PACKAGE_UNKNOWN);
    check(&clues, "wp_kses", "", "WordPress", PACKAGE_LIBRARY);
    package_clues_deinit(&clues);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wordpress_plugins_and_themes_are_known_by_their_folders),
        cmocka_unit_test(a_library_inside_a_plugin_is_part_of_the_plugin),
        cmocka_unit_test(composer_packages_have_their_makers_names),
        cmocka_unit_test(drupals_own_modules_are_not_plugins),
        cmocka_unit_test(mediawikis_core_is_what_lies_beside_its_entry_point),
        cmocka_unit_test(other_code_belongs_to_its_top_namespace),
        cmocka_unit_test(a_wordpress_trace_gives_functions_to_the_plugin_that_they_are_named_after),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
