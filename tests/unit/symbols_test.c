#include "unit.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "process/live_memory.h"
#include "symbols/demangle.h"
#include "symbols/module.h"
#include "symbols/perf_map.h"
#include "symbols/target_file.h"
#include "symbols/unwind_rules.h"

struct self {
    struct module_cache *cache;
    struct address_space *space;
    struct live_memory live;
};

static void enter_space(struct self *self)
{
    struct maps maps = {0};
    live_memory_init(&self->live, getpid());
    self->space = address_space_new(self->cache, arch_of_host(), getpid(), &self->live.memory);
    assert_ok(maps_read(getpid(), &maps));
    address_space_update(self->space, getpid(), &maps);
    maps_deinit(&maps);
}

static void self_init(struct self *self)
{
    self->cache = module_cache_new(NULL);
    enter_space(self);
}

static void self_deinit(struct self *self)
{
    address_space_free(self->space);
    module_cache_free(self->cache);
}

static struct str name_at(struct self *self, const void *address)
{
    return address_space_locate(self->space, (uintptr_t)address, DETAIL_NAMES)->frames->function;
}

static struct buffer read_target(const char *name)
{
    const char *build = getenv("XHSTACK_BUILD");
    char *path = xasprintf("%s/tests/targets/%s", build ? build : "build", name);
    struct buffer bytes = {0};
    assert_int_equal(file_read(path, SIZE_MAX / 2, &bytes), 0);
    free(path);
    return bytes;
}

static int file_with(struct str bytes)
{
    int fd = memfd_create("copy", 0);
    assert_int_equal(write(fd, bytes.data, bytes.size), bytes.size);
    return fd;
}

TEST(demangles_and_drops_clone_marks)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"parse.constprop.0.isra.0", "parse"},
        {"parse.part.12.cold", "parse"},
        {"parse.__uniq.160293814309421309481209348120934.llvm.77", "parse"},
        {"net/http.(*conn).serve.func1.2", "net/http.(*conn).serve.func1.2"},
        {".cold", ".cold"},
        {"_ZNK5store4GateIiE4waitEm.cold", "store::Gate<int>::wait"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
         "core::ptr::drop_in_place<u8>"},
        {"_RNvNtCs1234_4shop4cart8checkout", "shop::cart::checkout"},
        {"_Zealous", "_Zealous"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_str(demangle(&arena, str_of(cases[i][0])), cases[i][1]);
    arena_deinit(&arena);
}

TEST(picks_the_alias_that_people_know)
{
    static const char *const known[] = {"free",  "malloc", "raise", "open",  "read",
                                        "lseek", "fork",   "poll",  "sleep", "pthread_mutex_lock"};
    struct self self;
    self_init(&self);
    void *libc = dlopen("libc.so.6", RTLD_LAZY);
    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        assert_str(name_at(&self, dlsym(libc, known[i])), known[i]);
    dlclose(libc);
    self_deinit(&self);
}

TEST(finds_exports)
{
    struct self self;
    struct exported_symbol symbol;
    self_init(&self);
    assert_true(address_space_find_export(self.space, "environ", &symbol));
    assert_int_equal(symbol.size, sizeof environ);
    assert_true(address_space_find_export(self.space, "elf_version", &symbol));
    assert_int_equal(symbol.address, (uintptr_t)dlsym(RTLD_DEFAULT, "elf_version"));
    assert_false(address_space_find_export(self.space, "executor_globals", &symbol));
    self_deinit(&self);
}

TEST(processes_share_their_work)
{
    struct self parent, child;
    self_init(&parent);
    child.cache = parent.cache;
    enter_space(&child);
    assert_ptr_equal(name_at(&parent, self_init).data, name_at(&child, self_init).data);
    address_space_free(child.space);
    assert_str(name_at(&parent, self_init), "self_init");
    self_deinit(&parent);
}

static size_t count_lines_with(const char *path, struct str part)
{
    struct buffer text = {0};
    assert_int_equal(file_read(path, SIZE_MAX / 2, &text), 0);
    size_t count = 0;
    for (struct str rest = buffer_str(&text); rest.size;)
        count += str_contains(str_next(&rest, '\n'), part);
    buffer_deinit(&text);
    return count;
}

static int lowest_free_descriptor(void)
{
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

TEST(files_of_departed_processes_are_let_go)
{
    struct buffer library = read_target("libred.so");
    struct self self = {.cache = module_cache_new(NULL)};
    int first_free = lowest_free_descriptor();
    for (int i = 0; i < 200; i++) {
        int fd = file_with(buffer_str(&library));
        char *path = xasprintf("/proc/self/fd/%d", fd);
        void *handle = dlopen(path, RTLD_LAZY);
        enter_space(&self);
        assert_str(name_at(&self, dlsym(handle, "red_exported")), "red_exported");
        address_space_free(self.space);
        dlclose(handle);
        free(path);
        close(fd);
    }
    /* A file with DWARF is mapped twice. */
    assert_in_range(count_lines_with("/proc/self/maps", STR("memfd:copy")), 0, 2 * 64);
    assert_int_equal(lowest_free_descriptor(), first_free);
    module_cache_free(self.cache);
    buffer_deinit(&library);
}

static void open_module(int fd, size_t size, struct module *module)
{
    static struct debuginfod off = {.started = true};
    struct image image;
    assert_true(image_from_file(fd, size, &image));
    module_init(module, image, &(struct debug_search){.path = STR("/copy"), .debuginfod = &off});
}

/* Asks all that can be asked of the module's first pages, and counts the names. */
static size_t exercise(struct module *module)
{
    size_t names = 0;
    for (uint64_t address = 0x1000; address < 0x2400; address += 37) {
        module_unwind_rule(module, address, true);
        names += module_locate(module, address, DETAIL_SOURCE)->frames->function.size > 0;
    }
    return names;
}

TEST(names_plt_stubs)
{
    struct buffer program = read_target("frames");
    int fd = file_with(buffer_str(&program));
    struct module module;
    GElf_Shdr plt;
    open_module(fd, program.size, &module);
    assert_true(image_section(&module.image, ".plt.sec", &plt) ||
                image_section(&module.image, ".plt", &plt));
    size_t bytes_of_pause = 0;
    for (uint64_t address = plt.sh_addr; address < plt.sh_addr + plt.sh_size; address++)
        bytes_of_pause += str_equal(module_locate(&module, address, DETAIL_NAMES)->frames->function,
                                    STR("pause@plt"));
    assert_int_equal(bytes_of_pause, 16);
    module_deinit(&module);
    close(fd);
    buffer_deinit(&program);
}

TEST(a_scan_and_the_index_agree)
{
    Dl_info libc;
    struct image image;
    struct symbol_table scanned, indexed;
    assert_true(dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc));
    assert_true(image_from_path(0, libc.dli_fname, &image));
    struct budget budget;
    budget_init(&budget, STR("libc"), "names", NULL);
    symbol_table_init_dynamic(&indexed, &image, &budget);
    size_t named = 0;
    for (uint64_t address = 0; address < image.pages.size; address += 499) {
        struct symbol first = {0}, second = {0};
        budget_init(&budget, STR("libc"), "names", NULL);
        symbol_table_init_dynamic(&scanned, &image, &budget);
        named += symbol_table_at(&scanned, address, &first);
        symbol_table_at(&indexed, address, &second);
        assert_ptr_equal(first.name.data, second.name.data);
    }
    assert_true(named > 100 && indexed.extents);
    symbol_table_deinit(&indexed);
    image_deinit(&image);
}

TEST(survives_a_file_truncated_under_it)
{
    struct buffer program = read_target("frames");
    int fd = file_with(buffer_str(&program));
    struct module module;
    open_module(fd, program.size, &module);
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_int_equal(exercise(&module), 0);
    module_deinit(&module);
    close(fd);
    buffer_deinit(&program);
}

TEST(survives_damaged_files)
{
    struct buffer program = read_target("frames");
    unsigned seed = 1;
    size_t names = 0;
    for (int round = 0; round < 300; round++) {
        int fd = file_with(buffer_str(&program));
        for (int i = 0; i < 200; i++) {
            size_t offset = sizeof(Elf64_Ehdr) + (size_t)rand_r(&seed) % (program.size - 64);
            assert_int_equal(pwrite(fd, &(int){rand_r(&seed) >> 8}, 1, (off_t)offset), 1);
        }
        struct module module;
        open_module(fd, program.size, &module);
        names += exercise(&module);
        module_deinit(&module);
        close(fd);
    }
    assert_true(names > 0);
    buffer_deinit(&program);
}

TEST(opens_only_regular_files)
{
    struct stat status;
    assert_int_equal(target_file_open(getpid(), "/dev/null", &status), -1);
    assert_int_equal(target_file_open(0, "/", &status), -1);
    int fd = target_file_open(getpid(), "/etc/passwd", &status);
    assert_true(fd >= 0);
    close(fd);
}

TEST(follows_a_growing_perf_map)
{
    char *path = xasprintf("/tmp/perf-%d.map", getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    struct perf_map map = {0};

    dprintf(fd, "0x1000 0x10 first one\r\nnonsense\n2000 10 half");
    assert_str(perf_map_find(&map, getpid(), 0x100f)->name, "first one");
    assert_null(perf_map_find(&map, getpid(), 0x1010));
    assert_null(perf_map_find(&map, getpid(), 0x2000));

    dprintf(fd, " written\n1008 20 overlaid\n");
    assert_str(perf_map_find(&map, getpid(), 0x2000)->name, "half written");
    assert_str(perf_map_find(&map, getpid(), 0x100f)->name, "overlaid");
    assert_str(perf_map_find(&map, getpid(), 0x1007)->name, "first one");

    /* Java writes its whole map anew, into the same file. */
    assert_int_equal(ftruncate(fd, 0) + lseek(fd, 0, SEEK_SET), 0);
    dprintf(fd, "3000 10 at the start\n4000 10 %0100d\n", 0);
    assert_str(perf_map_find(&map, getpid(), 0x3000)->name, "at the start");
    assert_null(perf_map_find(&map, getpid(), 0x1007));

    perf_map_deinit(&map);
    close(fd);
    unlink(path);
    free(path);
}

static size_t warning_count;

static void count_warning(struct warnings *warnings, const char *message)
{
    (void)warnings;
    assert_non_null(strstr(message, "; going on without its names"));
    warning_count++;
}

TEST(a_perf_map_that_is_rewritten_for_ever_is_given_up)
{
    enum { NAME_SIZE = 60000, LINES = 100, MOST_ROUNDS = 60 };
    char *path = xasprintf("/tmp/perf-%d.map", getpid());
    struct perf_map map = {.warnings = &(struct warnings){count_warning}};
    static char padding[NAME_SIZE];
    memset(padding, 'x', sizeof padding - 1);
    warning_count = 0;
    int round = 0;
    do {
        /* Each file is shorter than the last, which shows that it was rewritten. */
        int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
        for (int line = 0; line < LINES; line++)
            dprintf(fd, "1000 10 %02d.%02d%s\n", round, line, padding + round);
        close(fd);
        map.read_ns = 0;
    } while (perf_map_find(&map, getpid(), 0x1000) && ++round < MOST_ROUNDS);
    unlink(path);
    assert_in_range(round, 40, 45); /* 256 MiB */
    assert_null(perf_map_find(&map, getpid(), 0x1000));
    assert_int_equal(warning_count, 1);
    perf_map_deinit(&map);
    free(path);
}

TEST(endless_work_runs_out_of_time_with_one_warning)
{
    struct budget budget;
    budget_init(&budget, STR("/slow"), "names", &(struct warnings){count_warning});
    budget.left_ns = 0;
    warning_count = 0;
    assert_true(budget_begin(&budget));
    while (budget_lasts(&budget))
        continue;
    budget_end(&budget);
    assert_false(budget_begin(&budget));
    assert_int_equal(warning_count, 1);
}

int main(void)
{
    unsetenv("DEBUGINFOD_URLS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(demangles_and_drops_clone_marks),
        cmocka_unit_test(picks_the_alias_that_people_know),
        cmocka_unit_test(finds_exports),
        cmocka_unit_test(processes_share_their_work),
        cmocka_unit_test(files_of_departed_processes_are_let_go),
        cmocka_unit_test(names_plt_stubs),
        cmocka_unit_test(a_scan_and_the_index_agree),
        cmocka_unit_test(survives_a_file_truncated_under_it),
        cmocka_unit_test(survives_damaged_files),
        cmocka_unit_test(opens_only_regular_files),
        cmocka_unit_test(follows_a_growing_perf_map),
        cmocka_unit_test(a_perf_map_that_is_rewritten_for_ever_is_given_up),
        cmocka_unit_test(endless_work_runs_out_of_time_with_one_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
