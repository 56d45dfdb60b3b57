/* Usage: hide-values sqlite|mysql|postgres|url
 * Hides the values in each line of its input as a dump would. Lines are in hexadecimal. */
#include <stdio.h>

#include "php/query/hide.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    enum sql_dialect dialect = strcmp(argv[1], "mysql") == 0      ? SQL_MYSQL
                               : strcmp(argv[1], "postgres") == 0 ? SQL_POSTGRES
                                                                  : SQL_SQLITE;
    struct buffer text = {0}, hidden = {0};
    for (char line[4096]; fgets(line, sizeof line, stdin); putchar('\n')) {
        text.size = hidden.size = 0;
        uint64_t byte;
        for (struct str rest = str_of(line); str_to_u64(str_take(rest, 2), 16, &byte);
             rest = str_drop(rest, 2))
            buffer_append_byte(&text, (char)byte);
        if (strcmp(argv[1], "url") == 0)
            hide_url_values(buffer_str(&text), &hidden);
        else
            hide_sql_values(buffer_str(&text), dialect, false, &hidden);
        for (size_t i = 0; i < hidden.size; i++)
            printf("%02x", (unsigned char)hidden.data[i]);
    }
    buffer_deinit(&text);
    buffer_deinit(&hidden);
    return 0;
}
