/* Damaged, foreign, odd and oversized files. */
#include "formats.h"
#include "formats/io/gzip.h"
#include "formats/io/limits.h"

#define LEAF "#0  0x00007f01 in read () from /lib/libc.so.6\n"
#define ROOT_2 "#2  0x00004e3b in main ()\n"
#define RUN "a:1:{s:6:\"main()\";a:2:{s:2:\"ct\";i:1;s:2:\"wt\";i:20;}}"

static void assert_every_cut_is_refused(struct buffer whole, size_t shortest)
{
    assert_true(str_trim(buffer_str(&whole)).size > shortest);
    for (size_t size = shortest; size < str_trim(buffer_str(&whole)).size; size++)
        assert_refused((struct str){whole.data, size}, "cut off");
    buffer_deinit(&whole);
}

TEST(a_file_cut_at_any_byte_is_reported_as_cut_off)
{
    assert_every_cut_is_refused(sample_file("xhprof/run.xhprof"), 3);
    assert_every_cut_is_refused(sample_file("xhprof/sampled.xhprof"), 3);
    assert_every_cut_is_refused(sample_file("xhprof/run.json"), 1);
    assert_every_cut_is_refused(sample_file("xhprof/run.var_export"), 7);
    assert_every_cut_is_refused(sample_file("xhprof/run.print_r"), 7);
    assert_every_cut_is_refused(sample_file("logs/dump-json.txt"), 1);
    assert_every_cut_is_refused(sample_file("pprof/recording.pb.gz"), 2);
    assert_refused(STR("main;a 1\nmain;b"), "file: line 2: cut off");
    assert_refused(STR("\xff\xfem\0 \0001\0\n"), "UTF-16");
}

TEST(a_log_cut_inside_a_frame_is_refused)
{
    assert_refused(STR(LEAF "#1  0x0000"), "cut off at line 2");
    assert_refused(STR(LEAF "#1  0x00004e3b in ma"), "cut off at line 2");
    assert_refused(STR(LEAF "#1  0x00004e3b in main (argc=1,\n"), "cut off at line 2");
    assert_refused(STR(LEAF "#1  0x00004e3b in main () at src/ma"), "cut off at line 2");
    assert_refused(STR(LEAF "Thread 1 (LWP 7):\n"), "cut off at line 2");
    assert_refused(STR("TID 7:\n#0  0x00007f01 read\n#1  0x0000"), "cut off at line 3");
}

TEST(a_log_says_what_it_could_not_read)
{
    assert_reads(
        STR(LEAF "#1  what is this\n" ROOT_2), "folded", "main;??;read 1\n",
        "file: 1 line looked like part of a stack, but could not be understood (at line 2)");
    assert_reads(
        STR("#0  0x00007f01 in ?? () from /lib/libc.so.6\nback in a minute\n#1  main ()\n"),
        "folded", "main;[libc.so.6] 1\n", "(at line 2)");
    assert_reads(STR(LEAF ROOT_2), "folded", "main;??;read 1\n", "1 stack had frames missing");
    assert_reads(STR("#1  0x00004e00 in f ()\n" ROOT_2), "folded", "main;f;?? 1\n",
                 "frames missing");
    assert_reads(STR(LEAF "db1: #1  0x00004e00 in f ()\n"), "folded", "read 1\n", "1 line looked");
    assert_reads(STR("TID 7:\n#0  0x7f01 re\nad\n#1  0x4e3b main_loop\n"), "folded",
                 "main_loop;re 1\n", "(at line 3)");
    assert_reads(STR(LEAF "Backtrace stopped: Cannot access memory at address 0x8\n"), "folded",
                 "read 1\n", "where gdb stopped");
    assert_reads(STR("Thread 2 (LWP 8):\nThread 1 (LWP 7):\n" LEAF), "folded", "read 1\n",
                 "1 thread had no frames");
}

TEST(a_log_with_many_threads_stops_labelling_them)
{
    struct buffer log = {0};
    for (int tid = 0; tid < 2 * MAX_LABELLED_THREADS; tid++)
        buffer_printf(&log, "Thread 1 (LWP %d \"worker\"):\n" LEAF, tid);
    struct outcome read;
    read_bytes(buffer_str(&log), &read);
    assert_in_range(read.sum.samples.count, MAX_LABELLED_THREADS, MAX_LABELLED_THREADS + 1);
    assert_int_equal(read.sum.notes.count, 1);
    assert_functions(&read.sum, "read=20000/20000");
    outcome_deinit(&read);
    buffer_deinit(&log);
}

TEST(files_that_are_not_profiles_are_refused)
{
    assert_refused(STR(""), "file: the file is empty");
    assert_refused(STR("\x7f"
                       "ELF\x02\x01\x01\0\0\0"),
                   "xhstack dump --core");
    assert_refused(STR("Dear all,\nwe meet in room 12\nat ten.\n"), "not a profile");
    assert_refused(STR("Taken on web3 (the new one) in March 2026\n"), "not a profile");
    assert_refused(STR("It hung; we restarted it at 10\n"), "not a profile");
    assert_refused(STR("1 2\n3 4\n"), "not a profile");
    assert_refused(STR("array(1) {\n  [\"main()\"]=>\n"), "line 1: this is var_dump's output");
    assert_refused(STR("a:0:{}"), "the array is empty");
    assert_refused(STR("name,calls\nmain,1\n"), "not a profile");
    assert_refused(STR("{\"name\": \"app\", \"require\": {\"php\": \"8.2\"}}"), "not a profile");
    assert_refused(STR("<?php return ['debug' => true];\n"), "not a profile");
    assert_refused(STR("<!DOCTYPE html>\n"), "an HTML page");
    assert_refused(STR("#0 /srv/app/index.php(3): run()\n#1 {main}\n"),
                   "line 1 looks like a frame");
}

TEST(a_damaged_file_is_refused_with_the_place_of_the_damage)
{
    assert_refused(STR("main;a 1\nmain;b\nmain;c 2\n"), "line 2: expected a stack and its count");
    assert_refused(STR("main;a -1\n"), "line 1: the count '-1' is negative");
    assert_refused(STR("main;a 99999999999999999999\n"), "too large");
    assert_refused(STR("a;b 9223372036854775807\na;b 1\n"), "64 bits");
    assert_refused(STR("a:1:{s:5:\"main()\";a:0:{}}"), "at byte 15: expected a key as long as");
    assert_refused(STR(RUN "junk"), "at byte 52");
    assert_refused(STR("a:1:{s:6:\"main()\";a:1:{s:2:\"wt\";d:NAN;}}"), "expected a number");
    assert_refused(STR(RUN "a:2:{s:1:\"f\";a:2:{s:2:\"ct\";i:1;s:2:\"wt\";i:2;}s:1:\"f\";a:0:{}}"),
                   "'f' appears twice");
    assert_refused(STR("{\"main()\": {\"wt\": 1}}\n{\"main()\": {\"wt\": 1,}}\n"),
                   "line 2, column 21");
    assert_refused(STR("{\"main()\": {\"wt\": \"soon\"}}"), "'wt' is not a number");
    assert_refused(STR("{\"main()\": {\"wt\": 1}, \"1.5\": \"main()\"}"),
                   "not an array of metrics");
}

TEST(php_objects_in_a_run_are_refused)
{
    assert_refused(STR("O:8:\"stdClass\":0:{}"), "object at byte 0");
    assert_refused(STR("a:1:{s:6:\"main()\";O:8:\"stdClass\":0:{}}"), "object at byte 18");
    assert_refused(STR("a:1:{s:6:\"main()\";a:1:{s:2:\"wt\";C:1:\"A\":0:{}}}"),
                   "objects are refused");
    assert_refused(STR("array (\n'main()' => \\A::__set_state(array()),\n)"),
                   "line 2: a PHP object");
    assert_refused(STR("Array\n(\n[main()] => A Object\n(\n)\n)"), "line 3: a PHP object");
}

static void assert_repetition_refused(const char *start, const char *piece, size_t count,
                                      const char *end, const char *message)
{
    struct buffer text = {0};
    buffer_append(&text, str_of(start));
    append_repeated(&text, piece, count);
    buffer_append(&text, str_of(end));
    assert_refused(buffer_str(&text), message);
    buffer_deinit(&text);
}

TEST(files_past_the_limits_on_nesting_and_size_are_refused)
{
    assert_repetition_refused("", "{\"a\":", 100000, "", "nested deeper than 64");
    assert_repetition_refused("", "array ('main()' => ", 100000, "", "nested deeper than 64");
    assert_repetition_refused("", "Array\n(\n[main()] => ", 100000, "", "nested deeper than 64");
    assert_repetition_refused("", "a:1:{s:1:\"a\";", 100000, "", "expected a number");
    assert_repetition_refused("", "f;", MAX_STACK_DEPTH, "f 1\n", "deeper than 250,000 frames");
    assert_repetition_refused("a;b 1\n", "sixteen letters.", MIB + 1, " 1\n",
                              "line 2 is longer than 16 MiB");
    assert_repetition_refused("[[", "0,0,0,0,0,", MAX_DOCUMENT_VALUES / 5, "0]]",
                              "10,000,000 values");
    assert_refused(STR("a:999999999999:{s:999999999999:\""), "cut off");
}

TEST(a_gzip_bomb_is_refused)
{
    struct buffer plain = {0}, member = {0}, bomb = {0};
    append_repeated(&plain, "a", MIB);
    buffer_append(&plain, STR(";b 1\n"));
    assert_ok(gzip_compress(buffer_str(&plain), &member));
    assert_ok(gzip_compress(STR("a;b 1\n"), &bomb));
    for (int i = 0; i < 4096; i++)
        buffer_append(&bomb, buffer_str(&member));
    assert_refused(buffer_str(&bomb), "over 300 times its size");
    buffer_deinit(&bomb);
    buffer_deinit(&member);
    buffer_deinit(&plain);
}

TEST(unusual_but_valid_values_and_metrics_are_read)
{
    assert_reads(
        STR("a:1:{s:6:\"main()\";a:3:{s:2:\"wt\";d:1.5E+3;s:2:\"ct\";s:1:\"2\";s:2:\"mu\";i:-8;}}"),
        "json", "{\"main()\":{\"ct\":2,\"wt\":1500,\"mu\":-8}}\n", NULL);
    assert_reads(STR("{\"main()==>f\": {\"ct\": 1, \"wt\": 2}, \"main()\": {\"wt\": 3, \"ct\": 1, "
                     "\"mem.aa\": 9}}"),
                 "json",
                 "{\"main()==>f\":{\"ct\":1,\"wt\":2,\"mem.aa\":0},\"main()\":{\"ct\":1,\"wt\":3,"
                 "\"mem.aa\":9}}\n",
                 NULL);
    assert_reads(STR("[{\"main()\": {\"wt\": 2}}, {\"main()\": {\"wt\": 3}}]"), "folded",
                 "main() 5\n", NULL);
    assert_reads(STR("['a script', 'in gdb']\n" LEAF), "folded", "read 1\n", NULL);
    assert_reads(STR(RUN "\n" RUN "\n"), "folded", "main() 40\n", NULL);
    assert_reads(STR("<?php\nreturn ['main()' => ['ct' => 1, 'wt' => 20]];"), "folded",
                 "main() 20\n", NULL);
    assert_reads(STR("a:0:{}" RUN), "folded", "main() 20\n", "skipped 1 empty run");
    assert_reads(STR("[]\n{\"main()\": {\"wt\": 2}}\n{\"profile\": []}\n"), "folded", "main() 2\n",
                 "skipped 2 empty runs");
    assert_reads(STR("#0  f<void (...)> (...) at p.cc:14\n"), "folded", "f<void (...)> 1\n", NULL);
    assert_reads(STR("?? 2\nf(int, long) 3\n"), "folded", "?? 2\nf(int, long) 3\n", NULL);
    assert_reads(STR("a;b 100000.6\n"), "folded", "a;b 100001\n", "rounded 1 count");
    assert_reads(STR("a;b 3 4\na;c 5 6\n"), "folded", "a;b 3 4\na;c 5 6\n", "differential");
}

TEST(samples_become_a_run_that_xhprof_readers_accept)
{
    struct profile tree = samples_of("f;f=2");
    add_chain(&tree, "f<x==>y>", NO_LABELS, (int64_t[]){1});
    tree.period_ns = 10000000;
    struct buffer json = written_as("json", &tree);
    assert_string_equal(buffer_c_string(&json),
                        "{\"main()\":{\"ct\":1,\"wt\":30000,\"samples\":3},"
                        "\"main()==>f\":{\"ct\":2,\"wt\":20000,\"samples\":2},"
                        "\"f==>f@1\":{\"ct\":2,\"wt\":20000,\"samples\":2},"
                        "\"main()==>f<x== >y>\":{\"ct\":1,\"wt\":10000,\"samples\":1}}\n");
    buffer_deinit(&json);
    profile_deinit(&tree);
}

/* Sample types "a"/"count" and "b"/"milliseconds"; one sample at a location with no function, in
 * the mapping "/lib/c.so". */
#define FOREIGN_PPROF                      \
    "\x0a\x04\x08\x01\x10\x02"             \
    "\x0a\x04\x08\x03\x10\x04"             \
    "\x12\x07\x0a\x01\x01\x12\x02\x05\x07" \
    "\x1a\x04\x08\x01\x28\x05"             \
    "\x22\x04\x08\x01\x10\x01"             \
    "\x32\x00"                             \
    "\x32\x01"                             \
    "a"                                    \
    "\x32\x05"                             \
    "count"                                \
    "\x32\x01"                             \
    "b"                                    \
    "\x32\x0c"                             \
    "milliseconds"                         \
    "\x32\x09"                             \
    "/lib/c.so"

TEST(another_tools_pprof_file_is_read_and_checked)
{
    assert_reads(STR(FOREIGN_PPROF), "folded", "[c.so] 7000\n", NULL);
    assert_reads(STR(FOREIGN_PPROF "\x70\x01"), "folded", "[c.so] 5\n", NULL);
    assert_refused(STR(FOREIGN_PPROF "\x70\x09"), "strings past the 6");
    assert_refused(STR(FOREIGN_PPROF "\x12\x07\x0a\x01\x02\x12\x02\x05\x07"),
                   "sample 2: its location 2 is missing");
    assert_refused(STR(FOREIGN_PPROF "\x12\x03\x0a\x01\x01"), "0 values for 2 sample types");
    assert_refused(STR(FOREIGN_PPROF "\x32\x09/lib"), "cut off at byte");
    assert_refused(STR(FOREIGN_PPROF "\x0f"), "damaged at byte 73");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_at_any_byte_is_reported_as_cut_off),
        cmocka_unit_test(a_log_cut_inside_a_frame_is_refused),
        cmocka_unit_test(a_log_says_what_it_could_not_read),
        cmocka_unit_test(a_log_with_many_threads_stops_labelling_them),
        cmocka_unit_test(files_that_are_not_profiles_are_refused),
        cmocka_unit_test(a_damaged_file_is_refused_with_the_place_of_the_damage),
        cmocka_unit_test(php_objects_in_a_run_are_refused),
        cmocka_unit_test(files_past_the_limits_on_nesting_and_size_are_refused),
        cmocka_unit_test(a_gzip_bomb_is_refused),
        cmocka_unit_test(unusual_but_valid_values_and_metrics_are_read),
        cmocka_unit_test(samples_become_a_run_that_xhprof_readers_accept),
        cmocka_unit_test(another_tools_pprof_file_is_read_and_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
