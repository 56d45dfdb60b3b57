/* The viewer in web/, which web/embed compiles into the program. A profile's JSON goes between the
 * two parts. */
#pragma once

#include "base/str.h"

extern const struct str html_before_profile, html_after_profile;
