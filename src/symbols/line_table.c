#include "symbols/line_table.h"

#include <dwarf.h>
#include <limits.h>

#include "symbols/dwarf_cursor.h"

/* A vector may have twice the room that it uses. */
enum { SLACK = 2, LAST_OPCODE = 255 };

struct line_file {
    struct str folder, name; /* the folder is empty once it has been joined to the name */
};

struct line_row {
    uint64_t address;
    uint32_t file, line;
};

/* The rows for one stretch of code, in order of address. */
struct line_sequence {
    uint64_t start, end;
    size_t first_row, end_row;
};

/* The header. */

struct header_reader {
    struct cursor cursor;
    size_t offset_size;
    const struct dwarf_sections *sections;
    struct budget *budget;
    VECTOR(struct str) folders;
    struct line_table *table;
};

static bool may_add_entry(struct header_reader *reader)
{
    return !reader->cursor.overrun && budget_lasts(reader->budget) &&
           budget_take(reader->budget, SLACK * sizeof(struct line_file));
}

static void add_file(struct header_reader *reader, struct str name, uint64_t folder)
{
    struct line_file file = {.name = name};
    if (folder < reader->folders.count && name.size && name.data[0] != '/')
        file.folder = reader->folders.items[folder];
    vector_push(&reader->table->files, file);
}

static void read_old_lists(struct header_reader *reader, struct str build_folder)
{
    struct cursor *cursor = &reader->cursor;
    vector_push(&reader->folders, build_folder);
    for (struct str name; (name = cursor_string(cursor)).size && may_add_entry(reader);)
        vector_push(&reader->folders, name);
    add_file(reader, STR(""), 0); /* they count from 1 */
    for (struct str name; (name = cursor_string(cursor)).size && may_add_entry(reader);) {
        add_file(reader, name, cursor_uleb(cursor));
        cursor_uleb(cursor); /* its time */
        cursor_uleb(cursor); /* its size */
    }
}

struct field {
    struct str text;
    uint64_t number;
};

static struct field path_in(struct str strings, uint64_t offset)
{
    return (struct field){.text = string_at(str_take(str_drop(strings, offset), PATH_MAX), 0)};
}

static struct field read_field(struct header_reader *reader, uint64_t form)
{
    struct cursor *cursor = &reader->cursor;
    switch (form) {
    case DW_FORM_string:
        return (struct field){.text = cursor_string(cursor)};
    case DW_FORM_line_strp:
        return path_in(reader->sections->line_strings, cursor_number(cursor, reader->offset_size));
    case DW_FORM_strp:
        return path_in(reader->sections->strings, cursor_number(cursor, reader->offset_size));
    case DW_FORM_udata:
        return (struct field){.number = cursor_uleb(cursor)};
    case DW_FORM_data1:
        return (struct field){.number = cursor_number(cursor, 1)};
    case DW_FORM_data2:
        return (struct field){.number = cursor_number(cursor, 2)};
    case DW_FORM_data4:
        return (struct field){.number = cursor_number(cursor, 4)};
    case DW_FORM_data8:
        return (struct field){.number = cursor_number(cursor, 8)};
    case DW_FORM_data16:
        return (struct field){.number = cursor_number(cursor, 16)};
    case DW_FORM_block:
        cursor_bytes(cursor, cursor_uleb(cursor));
        return (struct field){0};
    default:
        *cursor = (struct cursor){.overrun = true};
        return (struct field){0};
    }
}

/* In DWARF 5, each list starts by saying which fields its entries have. */
static void read_described_list(struct header_reader *reader, bool is_of_files)
{
    struct {
        uint64_t meaning, form;
    } fields[UINT8_MAX];
    size_t field_count = cursor_read(&reader->cursor, uint8_t);
    for (size_t i = 0; i < field_count; i++) {
        fields[i].meaning = cursor_uleb(&reader->cursor);
        fields[i].form = cursor_uleb(&reader->cursor);
    }
    uint64_t count = cursor_uleb(&reader->cursor);
    for (; count && field_count && may_add_entry(reader); count--) {
        struct str name = {0};
        uint64_t folder = 0;
        for (size_t i = 0; i < field_count; i++) {
            struct field field = read_field(reader, fields[i].form);
            if (fields[i].meaning == DW_LNCT_path)
                name = field.text;
            else if (fields[i].meaning == DW_LNCT_directory_index)
                folder = field.number;
        }
        if (is_of_files)
            add_file(reader, name, folder);
        else
            vector_push(&reader->folders, name);
    }
}

static bool read_encoding(struct cursor *cursor, unsigned version, struct line_encoding *encoding)
{
    encoding->instruction_size = cursor_read(cursor, uint8_t);
    cursor_bytes(cursor, version >= 4 ? 2 : 1); /* for VLIW machines, and for breakpoints */
    encoding->line_base = cursor_read(cursor, int8_t);
    encoding->line_range = cursor_read(cursor, uint8_t);
    encoding->first_special = cursor_read(cursor, uint8_t);
    encoding->operand_counts = cursor_bytes(cursor, encoding->first_special - UINT64_C(1));
    return !cursor->overrun && encoding->line_range;
}

void line_table_open(struct line_table *table, const struct dwarf_sections *sections,
                     uint64_t offset, struct str build_folder, struct budget *budget)
{
    *table = (struct line_table){0};
    struct header_reader reader = {.sections = sections, .budget = budget, .table = table};
    struct cursor whole = cursor_record(&(struct cursor){.rest = str_drop(sections->lines, offset)},
                                        &reader.offset_size);
    unsigned version = cursor_read(&whole, uint16_t);
    cursor_bytes(&whole, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    reader.cursor.rest = cursor_bytes(&whole, cursor_number(&whole, reader.offset_size));
    if (version < 2 || version > 5 || !read_encoding(&reader.cursor, version, &table->encoding))
        return;
    if (version < 5) {
        read_old_lists(&reader, build_folder);
    } else {
        read_described_list(&reader, false);
        read_described_list(&reader, true);
    }
    vector_deinit(&reader.folders);
    table->program = whole.rest;
}

void line_table_close(struct line_table *table)
{
    vector_deinit(&table->files);
    vector_deinit(&table->rows);
    vector_deinit(&table->sequences);
    arena_deinit(&table->paths);
}

struct str line_table_file(struct line_table *table, uint64_t number, struct budget *budget)
{
    if (number >= table->files.count)
        return STR("");
    struct line_file *file = &table->files.items[number];
    size_t size = file->folder.size + file->name.size;
    if (size >= PATH_MAX || (file->folder.size && !budget_take(budget, size)))
        return STR("");
    if (file->folder.size)
        *file =
            (struct line_file){.name = arena_printf(&table->paths, "%.*s/%.*s",
                                                    STR_ARG(file->folder), STR_ARG(file->name))};
    return file->name;
}

/* The program, which makes the rows. */

enum effect { NO_ROW, ADDS_ROW, ENDS_SEQUENCE };

static enum effect run_extended(struct cursor *program, struct line_row *row)
{
    struct cursor operation = {.rest = cursor_bytes(program, cursor_uleb(program))};
    uint8_t opcode = cursor_read(&operation, uint8_t);
    if (opcode == DW_LNE_set_address)
        row->address = cursor_number(&operation, operation.rest.size);
    return opcode == DW_LNE_end_sequence ? ENDS_SEQUENCE : NO_ROW;
}

static uint64_t special_advance(const struct line_encoding *encoding, unsigned opcode)
{
    return (uint64_t)(opcode - encoding->first_special) / encoding->line_range *
           encoding->instruction_size;
}

static enum effect run_one(const struct line_encoding *encoding, struct cursor *program,
                           struct line_row *row)
{
    unsigned opcode = cursor_read(program, uint8_t);
    if (opcode >= encoding->first_special) {
        row->address += special_advance(encoding, opcode);
        row->line += (uint32_t)encoding->line_base +
                     (opcode - encoding->first_special) % encoding->line_range;
        return ADDS_ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended(program, row);
    case DW_LNS_copy:
        return ADDS_ROW;
    case DW_LNS_advance_pc:
        row->address += cursor_uleb(program) * encoding->instruction_size;
        break;
    case DW_LNS_const_add_pc:
        row->address += special_advance(encoding, LAST_OPCODE);
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_read(program, uint16_t);
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_sleb(program);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_uleb(program);
        break;
    default:
        for (uint8_t count = (uint8_t)encoding->operand_counts.data[opcode - 1]; count; count--)
            cursor_uleb(program);
    }
    return NO_ROW;
}

static void end_sequence(struct line_table *table, const struct dwarf_sections *sections,
                         uint64_t end, struct budget *budget)
{
    size_t first = table->sequences.count ? vector_last(&table->sequences)->end_row : 0;
    uint64_t start = first < table->rows.count ? table->rows.items[first].address : end;
    if (dwarf_sections_has_code(sections, start, end) &&
        budget_take(budget, SLACK * sizeof(struct line_sequence)))
        vector_push(&table->sequences,
                    (struct line_sequence){start, end, first, table->rows.count});
    else
        table->rows.count = first;
}

static void read_rows(struct line_table *table, const struct dwarf_sections *sections,
                      struct budget *budget)
{
    const struct line_row initial = {.file = 1, .line = 1};
    struct line_row row = initial;
    for (struct cursor program = {.rest = table->program};
         program.rest.size && budget_lasts(budget);) {
        enum effect effect = run_one(&table->encoding, &program, &row);
        if (effect == ADDS_ROW && budget_take(budget, SLACK * sizeof row)) {
            vector_push(&table->rows, row);
        } else if (effect == ENDS_SEQUENCE) {
            end_sequence(table, sections, row.address, budget);
            row = initial;
        }
    }
    table->program = STR("");
}

bool line_table_find(struct line_table *table, const struct dwarf_sections *sections,
                     uint64_t address, struct budget *budget, uint32_t *file, uint32_t *line)
{
    read_rows(table, sections, budget);
    vector_each (sequence, &table->sequences) {
        if (address < sequence->start || address >= sequence->end)
            continue;
        size_t low = sequence->first_row, high = sequence->end_row;
        while (high - low > 1) {
            size_t middle = low + (high - low) / 2;
            if (table->rows.items[middle].address <= address)
                low = middle;
            else
                high = middle;
        }
        *file = table->rows.items[low].file;
        *line = table->rows.items[low].line;
        return true;
    }
    return false;
}
