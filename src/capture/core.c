#include "capture/core.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/cursor.h"
#include "capture/core_file.h"
#include "capture/ptrace/restart.h"
#include "process/thread_pointer.h"
#include "symbols/image.h"

struct open_core {
    struct core core;
    struct core_file file;
    struct memory memory;
    struct str executable; /* its path in `core.maps` */
    const char *path;      /* while opening, for messages */
    struct warnings *warnings;
};

/* The kernel's elf_prpsinfo, and its elf_prstatus up to the registers, on 64-bit machines. */
struct process_note {
    char state[4];
    uint64_t flags;
    uint32_t uid, gid;
    int32_t pid, parent, group, session;
    char name[16], command[80];
};

struct thread_note {
    int32_t signal_info[3];
    int16_t signal;
    uint64_t pending, blocked;
    int32_t tid, parent, group, session;
    uint64_t times[8];
};

enum { THREAD_NOTE_TAIL = 8 };

static size_t read_memory(struct memory *memory, const struct memory_span *spans, size_t count)
{
    struct open_core *open = container_of(memory, struct open_core, memory);
    size_t total = 0;
    for (const struct memory_span *span = spans; span < spans + count; span++) {
        for (size_t done = 0; done < span->size;) {
            struct str bytes = core_file_bytes(&open->file, span->address + done);
            if (bytes.size == 0)
                bytes = address_space_file_bytes(open->core.space, span->address + done);
            if (bytes.size == 0)
                return total;
            bytes = str_take(bytes, span->size - done);
            memcpy((char *)span->bytes + done, bytes.data, bytes.size);
            done += bytes.size;
            total += bytes.size;
        }
    }
    return total;
}

/* The process and its threads. */

static void add_thread(struct core *core, struct str contents)
{
    struct cursor cursor = {.rest = contents};
    struct thread_note note = cursor_read(&cursor, struct thread_note);
    struct core_thread thread = {.tid = note.tid};
    if (cursor.rest.size < THREAD_NOTE_TAIL ||
        !registers_from_regset(core->arch,
                               str_take(cursor.rest, cursor.rest.size - THREAD_NOTE_TAIL),
                               &thread.registers, &thread.call, &thread.result))
        return;
    /* SIGSTOP didn't end the process: gcore uses it to pause one. */
    if (core->threads.count == 0 && note.signal > 0 && note.signal != SIGSTOP)
        core->signal = note.signal;
    vector_push(&core->threads, thread);
}

/* It needs the code, so the files must be open. */
static void complete_thread(const struct core *core, struct core_thread *thread)
{
    if (thread->tls)
        thread->registers.thread_pointer =
            thread_pointer_below(core->arch, thread->tls, thread->tid, core->memory);
    struct code_window code;
    if (core->arch->find_call &&
        memory_read(core->memory, thread->call.pc - CODE_REACH, sizeof code, &code))
        core->arch->find_call(&code, &thread->registers, &thread->call, &thread->result);
    /* A call that wasn't interrupted had finished, such as the one that sent the fatal signal. */
    if (!call_was_interrupted(&thread->call, thread->result))
        thread->call.number = NOT_IN_A_SYSCALL;
}

/* The note has a mask for data, and then the one for code. */
static uint64_t read_signature_mask(const struct core_file *file)
{
    struct cursor masks = {.rest = core_file_note(file, NT_ARM_PAC_MASK)};
    cursor_read(&masks, uint64_t);
    return cursor_read(&masks, uint64_t);
}

static void read_signal(struct core *core, struct str contents)
{
    struct signal_note {
        int32_t signal, error, code;
        uint64_t address;
    } note = cursor_read(&(struct cursor){.rest = contents}, struct signal_note);
    if (!core->signal || note.signal != core->signal)
        return;
    core->has_signal_code = true;
    core->signal_code = note.code;
    /* Any other signal has something else in that place, such as who sent it. */
    core->has_fault_address = note.code > 0 && note.code != SI_KERNEL &&
                              (note.signal == SIGSEGV || note.signal == SIGBUS ||
                               note.signal == SIGILL || note.signal == SIGFPE);
    core->fault_address = core->has_fault_address ? note.address : 0;
}

static void read_process(struct open_core *open)
{
    struct core *core = &open->core;
    core->arch = open->file.arch;
    vector_each (note, &open->file.notes) {
        if (note->type == NT_PRSTATUS)
            add_thread(core, note->contents);
        else if (note->type == NT_ARM_TLS && core->threads.count)
            vector_last(&core->threads)->tls =
                cursor_read(&(struct cursor){.rest = note->contents}, uint64_t);
    }
    uint64_t signature_mask = read_signature_mask(&open->file);
    vector_each (thread, &core->threads)
        thread->registers.signature_mask = signature_mask;
    read_signal(core, core_file_note(&open->file, NT_SIGINFO));

    struct str contents = core_file_note(&open->file, NT_PRPSINFO);
    struct process_note note = cursor_read(&(struct cursor){.rest = contents}, struct process_note);
    core->pid = note.pid || core->threads.count == 0 ? note.pid : core->threads.items[0].tid;
    core->name = string_at(str_take(contents, offsetof(struct process_note, command)),
                           offsetof(struct process_note, name));
    core->command = str_trim(string_at(contents, offsetof(struct process_note, command)));
}

static uint64_t auxiliary_value(const struct core_file *file, uint64_t type)
{
    struct cursor cursor = {.rest = core_file_note(file, NT_AUXV)};
    for (Elf64_auxv_t entry; (entry = cursor_read(&cursor, Elf64_auxv_t)).a_type != AT_NULL;)
        if (entry.a_type == type)
            return entry.a_un.a_val;
    return 0;
}

/* The mappings. */

static void set_permissions(struct mapping *mapping, uint32_t flags)
{
    mapping->readable = flags & PF_R;
    mapping->writable = flags & PF_W;
    mapping->executable = flags & PF_X;
}

/* The NT_FILE note holds a count, a page size, a row for each mapping, and then the paths. */
static void add_file_mappings(const struct core_file *file, struct maps *maps)
{
    struct row {
        uint64_t start, end, page;
    };
    struct cursor paths = {.rest = core_file_note(file, NT_FILE)};
    uint64_t count = cursor_read(&paths, uint64_t), page_size = cursor_read(&paths, uint64_t);
    struct cursor rows = {.rest = cursor_bytes(&paths, count * sizeof(struct row))};
    while (rows.rest.size && paths.rest.size) {
        struct row row = cursor_read(&rows, struct row);
        struct mapping mapping = {
            .start = row.start, .end = row.end, .offset = row.page * page_size};
        mapping_set_path(&mapping, str_next(&paths.rest, '\0'));
        mapping.path = arena_str(&maps->paths, mapping.path);
        /* gcore has no segment for what is unchanged in the file, be it code or constants. */
        const Elf64_Phdr *segment = core_file_segment(file, row.start);
        set_permissions(&mapping, segment ? segment->p_flags : PF_R | PF_X);
        if (row.start < row.end)
            vector_push(&maps->mappings, mapping);
    }
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

static void read_maps(const struct core_file *file, struct maps *maps)
{
    add_file_mappings(file, maps);
    vector_sort(&maps->mappings, compare_starts);
    size_t file_count = maps->mappings.count;
    uint64_t vdso = auxiliary_value(file, AT_SYSINFO_EHDR);
    vector_each (segment, &file->loads) {
        const struct maps files = {
            .mappings = {.items = maps->mappings.items, .count = file_count}};
        if (maps_find(&files, segment->p_vaddr))
            continue;
        struct mapping mapping = {.start = segment->p_vaddr,
                                  .end = segment->p_vaddr + segment->p_memsz,
                                  .path = segment->p_vaddr == vdso ? STR("[vdso]") : STR("")};
        set_permissions(&mapping, segment->p_flags);
        vector_push(&maps->mappings, mapping);
    }
    vector_sort(&maps->mappings, compare_starts);
}

/* The mapped files. */

/* Checks the entry point, which exposes most wrong executables even if the core has no build id. */
static bool has_entry(const struct image *image, const struct mapping *code, uint64_t entry)
{
    uint64_t bias;
    return image_bias(image, code, &bias) && image->entry + bias == entry;
}

/* A debug file has its program's build id and section headers, but not its code. */
static bool is_debug_file(const struct image *image)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &header) && image->entry - header.sh_addr < header.sh_size &&
            (header.sh_flags & SHF_EXECINSTR))
            return header.sh_type == SHT_NOBITS;
    return false;
}

/* Doesn't resolve symbolic links. A link in /proc can lead into a container, and the path that it
 * reads as would not. */
static struct str absolute_path(struct arena *arena, const char *path)
{
    char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0);
    struct str absolute =
        arena_printf(arena, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    return absolute;
}

/* If the executable is in a copy of another system's files, prefer the libraries in that copy. */
static void prefer_root(struct open_core *open, struct str root)
{
    struct maps *maps = &open->core.maps;
    vector_each (mapping, &maps->mappings) {
        if (!str_starts_with(mapping->path, STR("/")))
            continue;
        struct str path = arena_printf(&maps->paths, "%.*s%s", STR_ARG(root), mapping->path.data);
        if (access(path.data, R_OK) == 0)
            mapping->path = path;
    }
}

static struct error *choose_executable(struct open_core *open, const char *given)
{
    struct maps *maps = &open->core.maps;
    uint64_t entry = auxiliary_value(&open->file, AT_ENTRY);
    const struct mapping *code = maps_find(maps, entry);
    struct str named = code ? code->path : STR("");
    if (given && access(given, R_OK) != 0)
        return error_errno(errno, "cannot open %s", given);
    open->executable = given ? absolute_path(&maps->paths, given) : named;
    if (named.size == 0)
        return NULL;

    struct image image;
    bool is_elf = image_from_path(0, open->executable.data, &image);
    bool plausible = is_elf && has_entry(&image, code, entry);
    bool lacks_code = is_elf && is_debug_file(&image);
    image_deinit(&image);
    if (given && lacks_code)
        return error_new("%s is a debug file, which has no code or unwind tables; give --exe the "
                         "program, and put this file where its debuglink or build id leads",
                         given);
    vector_each (mapping, &maps->mappings) {
        if (str_equal(mapping->path, named)) {
            mapping->path = open->executable;
            mapping->deleted = !plausible || (mapping->deleted && !given);
        }
    }
    if (open->executable.size > named.size && str_ends_with(open->executable, named))
        prefer_root(open, str_take(open->executable, open->executable.size - named.size));
    return NULL;
}

/* Whether a mapping is surely a program or library. JIT buffers are executable too, and in a core
 * from gcore, data files also seem to be. */
static bool is_known_as_code(struct open_core *open, const struct mapping *mapping)
{
    const Elf64_Phdr *segment = core_file_segment(&open->file, mapping->start);
    if (str_equal(mapping->path, open->executable) ||
        (segment && segment->p_filesz < segment->p_memsz && !mapping->deleted))
        return true;
    for (; mapping->offset && mapping > open->core.maps.mappings.items; mapping--)
        if (!str_equal(mapping[-1].path, mapping->path))
            return false;
    return str_starts_with(core_file_bytes(&open->file, mapping->start), STR(ELFMAG));
}

static void report_file(struct open_core *open, struct str path, enum file_status status)
{
    bool is_executable = str_equal(path, open->executable);
    const char *problem = status == FILE_MISSING ? "is missing or unreadable"
                          : is_executable        ? "is not the executable that the core came from"
                                                 : "is not the version that the core came from";
    warnings_add(open->warnings, "%s: %s %s, so stacks may end there; %s", open->path, path.data,
                 problem,
                 is_executable ? "name the right one with --exe"
                               : "read the core on the system that made it");
    open->core.incomplete = true;
}

static void open_files(struct open_core *open)
{
    struct str reported = {0};
    vector_each (mapping, &open->core.maps.mappings) {
        if (!mapping->executable || !str_starts_with(mapping->path, STR("/")))
            continue;
        enum file_status status = address_space_open_file(open->core.space, mapping->start);
        if (status != FILE_FOUND && !str_equal(mapping->path, reported) &&
            is_known_as_code(open, mapping)) {
            report_file(open, mapping->path, status);
            reported = mapping->path;
        }
    }
}

static struct error *check_extent(struct open_core *open)
{
    size_t size = open->file.pages.size;
    uint64_t whole = open->file.whole_size;
    const char *question = "was the disk full, or the limit of `ulimit -c` too low?";
    if (open->core.threads.count == 0 && size < whole)
        return error_new("%s: cut off at byte %zu of %" PRIu64
                         ", before the threads' registers; %s",
                         open->path, size, whole, question);
    if (open->core.threads.count == 0)
        return error_new("%s: damaged: it lists no threads", open->path);
    if (size < whole)
        warnings_add(open->warnings,
                     "%s: cut off at byte %zu of %" PRIu64 ", so stacks may end early; %s",
                     open->path, size, whole, question);
    open->core.incomplete = size < whole;
    return NULL;
}

struct error *core_open(const char *path, const char *executable, struct module_cache *cache,
                        struct warnings *warnings, struct core **core)
{
    struct open_core *open = xmalloc(sizeof *open);
    *open = (struct open_core){.memory = {read_memory}, .path = path, .warnings = warnings};
    open->core.memory = &open->memory;
    *core = NULL;

    struct error *error = error_context(core_file_init(path, &open->file), "%s", path);
    if (!error) {
        read_process(open);
        read_maps(&open->file, &open->core.maps);
        error = check_extent(open);
    }
    if (!error)
        error = choose_executable(open, executable);
    if (error) {
        core_close(&open->core);
        return error;
    }
    open->core.space = address_space_new(cache, open->file.arch, 0, &open->memory);
    address_space_update(open->core.space, 0, &open->core.maps);
    open_files(open);
    vector_each (thread, &open->core.threads)
        complete_thread(&open->core, thread);
    *core = &open->core;
    return NULL;
}

void core_close(struct core *core)
{
    if (!core)
        return;
    struct open_core *open = container_of(core, struct open_core, core);
    address_space_free(core->space);
    maps_deinit(&core->maps);
    vector_deinit(&core->threads);
    core_file_deinit(&open->file);
    free(open);
}
