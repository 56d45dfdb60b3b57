#include "symbols/go_table.h"

#include "symbols/demangle.h"
#include "symbols/dwarf_cursor.h"

enum { WORD = 8, DEEPEST_INLINING = 256 };
enum { FLAG_WRITES_SP = 2 };
/* Positions in a function's lists of further programs, and of data. */
enum { INLINE_PROGRAM = 2, INLINED_CALLS = 3 };
/* Positions among the words of the runtime's `moduledata`, which begins with the table's address.
 */
enum { MODULE_NAMES = 1, MODULE_CODE = 22, MODULE_DATA_18 = 38, MODULE_DATA_20 = 40 };

/* Item `index` of an array in the file, or 0 if there is none. */
static uint64_t item(struct str array, size_t size, uint64_t index)
{
    return cursor_number(&(struct cursor){.rest = str_drop(array, index * size)}, size);
}

/* Finding the table. */

/* 0 unless the bytes begin a table for a 64-bit CPU. */
static unsigned format_of(struct str bytes)
{
    struct cursor header = {.rest = bytes};
    uint32_t magic = cursor_read(&header, uint32_t);
    uint16_t padding = cursor_read(&header, uint16_t);
    uint8_t quantum = cursor_read(&header, uint8_t);
    if (padding || (quantum != 1 && quantum != 4) || cursor_read(&header, uint8_t) != WORD)
        return 0;
    return magic == 0xfffffffa ? 16 : magic == 0xfffffff0 ? 18 : magic == 0xfffffff1 ? 20 : 0;
}

/* The table's address, or 0. A C linker may have merged its section into another. */
static uint64_t find_header(const struct image *image)
{
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    GElf_Shdr section;
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
        if (!image_section(image, sections[i], &section))
            continue;
        struct str bytes = str_take(image_at(image, section.sh_addr), section.sh_size);
        for (size_t offset = 0; offset < bytes.size; offset += WORD)
            if (format_of(str_drop(bytes, offset)))
                return section.sh_addr + offset;
    }
    return 0;
}

static struct cursor relocations_of(const struct image *image)
{
    return (struct cursor){.rest = str_take(image_at(image, image_dynamic(image, DT_RELA)),
                                            image_dynamic(image, DT_RELASZ))};
}

/* In a position-independent file, a pointer's value may be only in its relocation. */
static uint64_t pointer_at(const struct image *image, uint64_t address)
{
    uint64_t pointer = item(image_at(image, address), WORD, 0);
    for (struct cursor list = relocations_of(image); !pointer && list.rest.size;) {
        Elf64_Rela relocation = cursor_read(&list, Elf64_Rela);
        if (relocation.r_offset == address)
            return (uint64_t)relocation.r_addend;
    }
    return pointer;
}

/* The address of `moduledata`, or 0. It points to the table's header, and then to its names. */
static uint64_t find_module_data(const struct image *image, uint64_t header, uint64_t names)
{
    static const char *const sections[] = {".go.module", ".noptrdata"};
    GElf_Shdr section;
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
        if (!image_section(image, sections[i], &section))
            continue;
        struct str words = str_take(image_at(image, section.sh_addr), section.sh_size);
        for (size_t at = 0; at < words.size / WORD; at++)
            if (item(words, WORD, at) == header && item(words, WORD, at + MODULE_NAMES) == names)
                return section.sh_addr + at * WORD;
    }
    for (struct cursor list = relocations_of(image); list.rest.size;) {
        Elf64_Rela relocation = cursor_read(&list, Elf64_Rela);
        if ((uint64_t)relocation.r_addend == names)
            return pointer_at(image, relocation.r_offset - MODULE_NAMES * WORD) == header
                       ? relocation.r_offset - MODULE_NAMES * WORD
                       : 0;
    }
    return 0;
}

/* Of the numbers in the sorted list with which `functions` begins: for each function its start and
 * its record's offset, and then the end of the last. */
static size_t index_item_size(const struct go_table *table)
{
    return table->format == 16 ? WORD : sizeof(uint32_t);
}

void go_table_init(struct go_table *table, const struct image *image)
{
    *table = (struct go_table){0};
    uint64_t address = find_header(image);
    if (!address)
        return;
    struct str bytes = image_at(image, address);
    struct go_table found = {.image = image, .format = format_of(bytes)};
    struct cursor header = {.rest = bytes};
    cursor_bytes(&header, sizeof(uint32_t) + sizeof(uint16_t));
    found.quantum = cursor_read(&header, uint8_t);
    cursor_bytes(&header, sizeof(uint8_t));
    found.function_count = cursor_read(&header, uint64_t);
    cursor_bytes(&header, WORD); /* the number of files */
    if (found.format > 16)
        cursor_bytes(&header, WORD); /* the start of the code, which Go 1.26 leaves out */
    uint64_t names_offset = cursor_read(&header, uint64_t);
    found.names = str_drop(bytes, names_offset);
    found.units = str_drop(bytes, cursor_read(&header, uint64_t));
    found.files = str_drop(bytes, cursor_read(&header, uint64_t));
    found.programs = str_drop(bytes, cursor_read(&header, uint64_t));
    found.functions = str_drop(bytes, cursor_read(&header, uint64_t));
    if (header.overrun ||
        found.function_count >= found.functions.size / 2 / index_item_size(&found))
        return;

    if (found.format > 16) {
        uint64_t module = find_module_data(image, address, address + names_offset);
        if (!module)
            return;
        found.code_start = pointer_at(image, module + MODULE_CODE * WORD);
        found.data_start = pointer_at(
            image, module + (found.format == 18 ? MODULE_DATA_18 : MODULE_DATA_20) * WORD);
    }
    *table = found;
}

/* Functions. */

/* Empty unless a string starts at `offset`. */
static struct str string_starting_at(struct str strings, uint64_t offset)
{
    if (offset && item(strings, 1, offset - 1) != '\0')
        return STR("");
    return string_at(str_take(str_drop(strings, offset), LONGEST_NAME), 0);
}

static uint64_t start_of(const struct go_table *table, size_t index)
{
    return table->code_start + item(table->functions, index_item_size(table), 2 * index);
}

/* The address of one of the function's tables of data, or 0. */
static uint64_t data_address(const struct go_table *table, struct str list, size_t index)
{
    if (table->format == 16) {
        size_t padding = (size_t)(list.data - table->functions.data) % WORD;
        return item(str_drop(list, padding), WORD, index);
    }
    uint64_t offset = item(list, sizeof(uint32_t), index);
    return offset == UINT32_MAX ? 0 : table->data_start + offset;
}

static bool read_function(const struct go_table *table, size_t index, struct go_function *function)
{
    size_t size = index_item_size(table);
    struct cursor record = {
        .rest = str_drop(table->functions, item(table->functions, size, 2 * index + 1))};
    *function = (struct go_function){.start = table->code_start + cursor_number(&record, size)};
    function->size = start_of(table, index + 1) - function->start;
    function->name = string_starting_at(table->names, cursor_read(&record, uint32_t));
    cursor_bytes(&record, 2 * sizeof(uint32_t)); /* about its arguments and its deferred calls */
    function->frame_program = cursor_read(&record, uint32_t);
    function->file_program = cursor_read(&record, uint32_t);
    function->line_program = cursor_read(&record, uint32_t);
    uint64_t program_count = cursor_read(&record, uint32_t);
    function->unit = cursor_read(&record, uint32_t);
    if (table->format >= 20)
        function->first_line = cursor_read(&record, uint32_t);
    struct {
        uint8_t kind, flags, unused, data_count;
    } tail;
    cursor_copy(&record, sizeof tail, &tail);
    function->writes_sp = tail.flags & FLAG_WRITES_SP;

    struct str programs = cursor_bytes(&record, program_count * sizeof(uint32_t));
    function->inline_program = (uint32_t)item(programs, sizeof(uint32_t), INLINE_PROGRAM);
    if (!record.overrun && tail.data_count > INLINED_CALLS)
        function->inlined_calls = data_address(table, record.rest, INLINED_CALLS);
    return !record.overrun && function->name.size && function->start == start_of(table, index) &&
           function->size <= INT32_MAX;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
    size_t low = 0, high = table->function_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address < start_of(table, middle))
            high = middle;
        else if (address >= start_of(table, middle + 1))
            low = middle + 1;
        else
            return read_function(table, middle, function);
    }
    return false;
}

bool go_function_named(const struct go_table *table, struct str name, struct budget *budget,
                       struct go_function *function)
{
    for (size_t i = 0; i < table->function_count && budget_lasts(budget); i++)
        if (read_function(table, i, function) && str_equal(function->name, name))
            return true;
    return false;
}

/* What changes from one address to the next. */

/* A program is a list of pairs: a change of the value, and for how much code that holds. Returns
 * the value at `address`; a negative one stands for none. */
static int32_t run(const struct go_table *table, const struct go_function *function,
                   uint32_t program, uint64_t address, struct budget *budget)
{
    struct cursor steps = {.rest = str_drop(table->programs, program)};
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function->start; program && budget_lasts(budget);) {
        uint32_t change = (uint32_t)cursor_uleb(&steps);
        if (steps.overrun || (!change && end != function->start))
            break;
        value += change >> 1 ^ -(change & 1); /* the lowest bit is the sign */
        end += cursor_uleb(&steps) * table->quantum;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

bool go_frame_size(const struct go_table *table, const struct go_function *function,
                   uint64_t address, struct budget *budget, uint32_t *size)
{
    enum { LARGEST_FRAME = 1 << 30 }; /* as in Go's compiler */
    *size = (uint32_t)run(table, function, function->frame_program, address, budget);
    return *size <= LARGEST_FRAME;
}

uint32_t go_line(const struct go_table *table, const struct go_function *function, uint64_t address,
                 struct budget *budget)
{
    int32_t line = run(table, function, function->line_program, address, budget);
    return line > 0 ? (uint32_t)line : 0;
}

static struct str file_at(const struct go_table *table, const struct go_function *function,
                          uint64_t address, struct budget *budget)
{
    int32_t number = run(table, function, function->file_program, address, budget);
    uint64_t index = (uint64_t)function->unit + (uint64_t)number;
    if (number < 0 || index >= table->units.size / sizeof(uint32_t))
        return STR("");
    return string_starting_at(table->files, item(table->units, sizeof(uint32_t), index));
}

/* Names `frame` after an inlined call, and gives an address that has that call's own place. */
static bool read_inlined_call(const struct go_table *table, const struct go_function *function,
                              uint64_t index, struct source_frame *frame, uint64_t *address)
{
    size_t skipped = table->format >= 20 ? 4 : 12, size = table->format >= 20 ? 16 : 20;
    struct cursor call = {.rest = image_at(table->image, function->inlined_calls + index * size)};
    cursor_bytes(&call, skipped);
    frame->function = string_starting_at(table->names, cursor_read(&call, uint32_t));
    uint32_t offset = cursor_read(&call, uint32_t);
    if (table->format >= 20)
        frame->first_line = cursor_read(&call, uint32_t);
    *address = function->start + offset;
    return function->inlined_calls && !call.overrun && frame->function.size &&
           offset < function->size;
}

void go_table_locate(const struct go_table *table, uint64_t address, struct budget *budget,
                     source_frames *frames)
{
    struct go_function function;
    if (!go_function_at(table, address, &function))
        return;
    while (frames->count < DEEPEST_INLINING && budget_take(budget, sizeof *frames->items)) {
        struct source_frame frame = {.function = function.name,
                                     .file = file_at(table, &function, address, budget),
                                     .line = go_line(table, &function, address, budget),
                                     .first_line = function.first_line};
        frame.declared_file = frame.file;
        int32_t call = run(table, &function, function.inline_program, address, budget);
        if (call >= 0 && !read_inlined_call(table, &function, (uint64_t)call, &frame, &address))
            break;
        vector_push(frames, frame);
        if (call < 0 && !budget->is_spent)
            return;
    }
    frames->count = 0;
}
