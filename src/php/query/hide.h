/* Takes the data out of a query or a URL. The results must be the same as the extension's, so that
 * a dump and a trace can be compared: tests/data/php/hidden.php holds the cases for both. */
#pragma once

#include "base/buffer.h"
#include "php/query/sql_scanner.h"

/* Appends `sql` with a "?" for each value, and for each list of values. It leaves out comments,
 * repeated rows and extra white space. `is_cut` says that `sql` is only the start of the query. */
void hide_sql_values(struct str sql, enum sql_dialect dialect, bool is_cut, struct buffer *hidden);

/* Appends `url` with a "?" for each value in its query, and without credentials or fragment. */
void hide_url_values(struct str url, struct buffer *hidden);
