/* Which package a piece of PHP belongs to, as far as its path or its name tells. No file is read,
 * so the answer is the same on any machine. */
#pragma once

#include "base/hash.h"

enum package_role {
    PACKAGE_UNKNOWN,
    PACKAGE_LIBRARY, /* a framework's core, a Composer package, or a namespace */
    PACKAGE_PLUGIN,  /* what a site adds to its framework: a plugin, theme, module or skin */
};

/* The name is borrowed from the text that it was found in, or is static. */
struct package {
    struct str name;
    enum package_role role;
};

/* What one profile's files and names reveal about the application. All zeroes knows nothing. The
 * strings are borrowed. */
struct package_clues {
    struct str mediawiki_root;
    bool is_wordpress;
    VECTOR(struct str) plugins; /* those whose main files a trace has loaded */
};

void package_clues_deinit(struct package_clues *clues);

/* Give it every function before asking for any package. `file` may be empty. */
void package_clues_add(struct package_clues *clues, struct str name, struct str file);

/* The path decides if it can, and else the name. `file` may be empty. */
struct package package_of(const struct package_clues *clues, struct str name, struct str file);

/* The "dir/file.php" of a trace's "run_init::dir/file.php" or "load::dir/file.php"; empty for any
 * other name. */
struct str file_in_name(struct str name);
