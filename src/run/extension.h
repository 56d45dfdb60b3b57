/* Makes a PHP command load our extension, whatever its ini files load. To learn what they load, PHP
 * is run with the user's ini options but not their script.
 *
 * `extension` is NULL to look in the usual places. Ini files may be written into `folder`. An error
 * has a code only if PHP can't be started at all. */
#pragma once

#include "run/php_command.h"

struct error *extension_load(struct php_command *command, const char *extension,
                             const char *folder) MUST_USE;

/* Sets the command's environment so that each PHP that it starts loads the extension too, with the
 * settings of `child`, a bare command. Call it before `extension_load`. */
struct error *extension_hand_down(struct php_command *command, struct php_command *child,
                                  const char *extension, const char *folder) MUST_USE;
