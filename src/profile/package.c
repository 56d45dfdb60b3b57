#include "profile/package.h"

#include <ctype.h>

#define WORDPRESS library(STR("WordPress"))
#define DRUPAL library(STR("Drupal"))
#define MEDIAWIKI library(STR("MediaWiki"))

enum { SHORTEST_PREFIX = 4 };

static const struct package unknown;

static struct package library(struct str name)
{
    return (struct package){name, name.size ? PACKAGE_LIBRARY : PACKAGE_UNKNOWN};
}

static struct package plugin(struct str name)
{
    return (struct package){name, name.size ? PACKAGE_PLUGIN : PACKAGE_UNKNOWN};
}

static struct str without_suffix(struct str text, struct str suffix)
{
    return str_ends_with(text, suffix) ? str_take(text, text.size - suffix.size) : text;
}

/* The first folder of a relative path; empty if the path is only a file's name. */
static struct str first_folder(struct str path)
{
    struct str folder = {0};
    str_cut(path, STR("/"), &folder, &path);
    return folder;
}

/* Each rule is shown one folder of a path, with the folder above it and the path below it. */
struct path_step {
    struct str parent, folder, rest;
};

typedef struct package path_rule(struct path_step step);

static struct package in_wordpress(struct path_step step)
{
    /* Bedrock calls the content folder "app". */
    bool in_content = str_is_one_of(step.parent, "wp-content app");
    if (str_equal(step.folder, STR("mu-plugins")) ||
        (in_content && str_is_one_of(step.folder, "plugins themes")))
        return plugin(without_suffix(str_next(&step.rest, '/'), STR(".php")));
    bool in_core = str_is_one_of(step.folder, "wp-includes wp-admin") ||
                   str_is_one_of(step.rest, "wp-settings.php wp-load.php wp-config.php wp-cron.php "
                                            "wp-blog-header.php wp-login.php");
    return in_core ? WORDPRESS : unknown;
}

static struct package in_composer(struct path_step step)
{
    if (!str_equal(step.folder, STR("vendor")))
        return unknown;
    struct str maker = first_folder(step.rest);
    struct str project = first_folder(str_drop(step.rest, maker.size + 1));
    if (project.size)
        return library(str_take(step.rest, maker.size + 1 + project.size));
    bool is_loader = str_equal(maker, STR("composer")) || str_equal(step.rest, STR("autoload.php"));
    return is_loader ? library(STR("composer")) : unknown;
}

static bool is_drupal_file(struct str module, struct str path_inside)
{
    return str_starts_with(path_inside, STR("src/")) ||
           (str_consume(&path_inside, module) &&
            str_is_one_of(path_inside, ".module .theme .install"));
}

static struct package in_drupal(struct path_step step)
{
    bool in_core = str_equal(step.parent, STR("core"));
    if (in_core &&
        (str_starts_with(step.rest, STR("Drupal")) ||
         (str_equal(step.folder, STR("includes")) && str_ends_with(step.rest, STR(".inc")))))
        return DRUPAL;
    if (!str_is_one_of(step.folder, "modules themes profiles"))
        return unknown;
    struct str name = first_folder(step.rest), inside = str_drop(step.rest, name.size + 1);
    /* Some of the core's own modules wrap every request, and mustn't be blamed for all of it. */
    if (in_core)
        return library(name);
    if (str_is_one_of(name, "contrib custom"))
        return plugin(first_folder(inside));
    bool in_site = str_is_one_of(step.parent, "all default");
    return in_site || is_drupal_file(name, inside) ? plugin(name) : unknown;
}

static struct package in_mediawiki(struct path_step step)
{
    struct str name = first_folder(step.rest);
    /* Debian keeps the bundled extensions in "extensions-core". */
    bool is_plugin = str_is_one_of(step.folder, "extensions extensions-core skins") &&
                     !str_equal(step.parent, STR("includes")) && name.size &&
                     isupper((unsigned char)name.data[0]);
    return is_plugin ? plugin(name) : unknown;
}

static struct package in_any_but_wordpress(struct path_step step)
{
    struct package package = in_composer(step);
    if (!package.role)
        package = in_drupal(step);
    return package.role ? package : in_mediawiki(step);
}

/* The outermost folder wins, so a library that a plugin brings along is part of the plugin. */
static struct package search_path(struct str path, path_rule *rule)
{
    struct package package = unknown;
    struct path_step step = {.rest = path};
    while (!package.role && str_cut(step.rest, STR("/"), &step.folder, &step.rest)) {
        package = rule(step);
        step.parent = step.folder;
    }
    return package;
}

static struct package package_of_path(const struct package_clues *clues, struct str path)
{
    /* WordPress goes first, as its folders' names can't be there by chance. */
    struct package package = search_path(path, in_wordpress);
    if (!package.role)
        package = search_path(path, in_any_but_wordpress);
    if (!package.role && clues->mediawiki_root.size && str_starts_with(path, clues->mediawiki_root))
        return MEDIAWIKI;
    return package;
}

/* Takes the first namespace off a name. Empty if it has none. */
static struct str next_namespace(struct str *name)
{
    size_t size = 0;
    while (size < name->size && (isalnum((unsigned char)name->data[size]) ||
                                 name->data[size] == '_' || name->data[size] & 0x80))
        size++;
    struct str space = str_take(*name, size), rest = str_drop(*name, size);
    if (!str_consume(&rest, STR("\\")))
        return (struct str){0};
    *name = rest;
    return space;
}

static struct package package_of_namespace(struct str name)
{
    struct str top = next_namespace(&name), second = next_namespace(&name);
    struct str third = next_namespace(&name);
    if (str_equal(top, STR("MediaWiki")) && third.size &&
        str_is_one_of(second, "Extension Extensions Skins") && !str_equal(third, STR("Hook")))
        return plugin(third);
    /* A name doesn't tell a site's own modules from the core's, so none is taken for a plugin. */
    if (str_equal(top, STR("Drupal")) && second.size && islower((unsigned char)second.data[0]))
        return library(second);
    return library(top);
}

/* Whether "Slow_Cart::add" or "slow_cart_init" starts with the words of "slow-cart". */
static bool is_named_after(struct str name, struct str slug)
{
    size_t at = 0;
    for (size_t i = 0; i < slug.size; i++) {
        if (!isalnum((unsigned char)slug.data[i]))
            continue;
        at += at < name.size && name.data[at] == '_';
        if (at == name.size ||
            tolower((unsigned char)name.data[at++]) != tolower((unsigned char)slug.data[i]))
            return false;
    }
    return at >= SHORTEST_PREFIX && (at == name.size || !islower((unsigned char)name.data[at]));
}

/* WordPress asks each plugin to start its names with its own, and most do. */
static struct package package_of_wordpress_name(const struct package_clues *clues, struct str name)
{
    struct str longest = {0}, folder = first_folder(file_in_name(name));
    vector_each (slug, &clues->plugins)
        if (slug->size > longest.size && (is_named_after(name, *slug) || str_equal(folder, *slug)))
            longest = *slug;
    if (longest.size)
        return plugin(longest);
    bool in_core = str_starts_with(name, STR("wp_")) || str_starts_with(name, STR("WP_")) ||
                   str_starts_with(name, STR("WP::")) || str_starts_with(name, STR("wpdb::"));
    return in_core ? WORDPRESS : unknown;
}

struct str file_in_name(struct str name)
{
    if (!str_consume(&name, STR("run_init::")) && !str_consume(&name, STR("load::")))
        return (struct str){0};
    struct str depth;
    str_cut(name, STR("@"), &name, &depth);
    return name;
}

/* A trace has only a file's name and its folder's. A plugin's main file is named as its folder,
 * unless it is the whole plugin. */
static struct str plugin_loaded_by(struct str name)
{
    struct str file = file_in_name(name), folder = str_next(&file, '/');
    struct str stem = without_suffix(file, STR(".php"));
    bool is_main_file = str_equal(folder, stem) || str_is_one_of(folder, "plugins mu-plugins");
    return is_main_file ? stem : (struct str){0};
}

void package_clues_add(struct package_clues *clues, struct str name, struct str file)
{
    static const char *const entries[] = {"includes/MediaWiki.php", "includes/WebStart.php",
                                          "includes/MediaWikiEntryPoint.php"};
    for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
        if (str_ends_with(file, str_of(entries[i])))
            clues->mediawiki_root = without_suffix(file, str_of(entries[i]));
    clues->is_wordpress |=
        str_starts_with(name, STR("WP_Hook::")) || str_ends_with(name, STR("/wp-settings.php"));
    if (plugin_loaded_by(name).size)
        vector_push(&clues->plugins, plugin_loaded_by(name));
}

void package_clues_deinit(struct package_clues *clues)
{
    vector_deinit(&clues->plugins);
}

struct package package_of(const struct package_clues *clues, struct str name, struct str file)
{
    struct package package = package_of_path(clues, file.size ? file : file_in_name(name));
    if (!package.role && !file.size && clues->is_wordpress)
        package = package_of_wordpress_name(clues, name);
    return package.role ? package : package_of_namespace(name);
}
