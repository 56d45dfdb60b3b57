#include "unit.h"

#include <errno.h>
#include <math.h>

#include "base/cursor.h"
#include "base/edit_distance.h"
#include "base/hash.h"
#include "base/json_writer.h"
#include "base/text.h"

TEST(errors_gain_context_and_keep_their_code)
{
    struct error *error = error_context(error_errno(ENOENT, "cannot open %s", "a"), "run %d", 7);
    assert_string_equal(error->message, "run 7: cannot open a: No such file or directory");
    assert_int_equal(error->code, ENOENT);
    error_free(error);
    assert_null(error_context(NULL, "unused"));
}

TEST(numbers_are_read_whole_or_refused)
{
    uint64_t value;
    assert_true(str_to_u64(STR("18446744073709551615"), 10, &value) && value == UINT64_MAX);
    assert_true(str_to_u64(STR("0xFf"), 16, &value) && value == 255);
    const char *refused[] = {"", "18446744073709551616", "-1", "1 ", "1f"};
    for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
        assert_false(str_to_u64(str_of(refused[i]), 10, &value));
}

TEST(strings_split_into_fields_and_words)
{
    struct str rest = STR("a;;  b c");
    assert_str(str_next(&rest, ';'), "a");
    assert_str(str_next(&rest, ';'), "");
    assert_str(str_next_word(&rest), "b");
    assert_str(str_next_word(&rest), "c");
    assert_str(str_next_word(&rest), "");
}

TEST(a_string_table_keeps_ids_through_growth)
{
    struct string_table table = {0};
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < 10000; i++)
            assert_int_equal(string_table_intern(&table, (struct str){(char *)&i, sizeof i}), i);
    assert_int_equal(string_table_find(&table, STR("absent")), NO_ID);
    string_table_deinit(&table);
}

TEST(a_cursor_reads_only_zeroes_after_an_overrun)
{
    struct cursor cursor = cursor_over("\1\2\3", 3);
    assert_int_equal(cursor_read(&cursor, uint8_t), 1);
    assert_int_equal(cursor_read(&cursor, uint32_t), 0);
    assert_int_equal(cursor_read(&cursor, uint8_t), 0);
    assert_true(cursor.overrun);
}

TEST(control_characters_and_broken_utf8_are_escaped)
{
    struct buffer buffer = {0};
    text_append_printable(&buffer, STR("é\033[2J\n\0\xc2\x9b\xed\xa0\x80\xc0\xaf"));
    assert_str(buffer_str(&buffer), "é\\x1b[2J\\n\\x00\\xc2\\x9b\\xed\\xa0\\x80\\xc0\\xaf");
    buffer_deinit(&buffer);
}

TEST(a_swap_of_neighbouring_letters_is_one_edit)
{
    assert_int_equal(edit_distance(STR("reocrd"), STR("record")), 1);
    assert_int_equal(edit_distance(STR("report"), STR("record")), 2);
    assert_int_equal(edit_distance(STR(""), STR("top")), 3);
    assert_true(edit_distance(STR("a word of over 16 bytes"), STR("top")) == SIZE_MAX);
}

TEST(thousands_are_separated)
{
    assert_string_equal(grouped(999).text, "999");
    assert_string_equal(grouped(-123456).text, "-123,456");
    assert_string_equal(grouped(INT64_MIN).text, "-9,223,372,036,854,775,808");
}

TEST(written_json_is_valid_whatever_the_bytes)
{
    char *text;
    size_t size;
    struct json_writer writer = {.stream = open_memstream(&text, &size)};
    jw_open(&writer, '{');
    jw_open(jw_key(&writer, "a"), '[');
    jw_string(&writer, STR("\"\\\0\xff"));
    jw_double(&writer, NAN);
    jw_close(&writer, ']');
    jw_optional(&writer, "absent", STR(""));
    jw_int(jw_key(&writer, "b"), -1);
    jw_close(&writer, '}');
    fclose(writer.stream);
    assert_string_equal(text, "{\"a\":[\"\\\"\\\\\\u0000\\\\xff\",null],\"b\":-1}");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_gain_context_and_keep_their_code),
        cmocka_unit_test(numbers_are_read_whole_or_refused),
        cmocka_unit_test(strings_split_into_fields_and_words),
        cmocka_unit_test(a_string_table_keeps_ids_through_growth),
        cmocka_unit_test(a_cursor_reads_only_zeroes_after_an_overrun),
        cmocka_unit_test(control_characters_and_broken_utf8_are_escaped),
        cmocka_unit_test(a_swap_of_neighbouring_letters_is_one_edit),
        cmocka_unit_test(thousands_are_separated),
        cmocka_unit_test(written_json_is_valid_whatever_the_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
