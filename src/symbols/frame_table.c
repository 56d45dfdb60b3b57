#include "symbols/frame_table.h"

#include <dwarf.h>

#include "symbols/dwarf_cursor.h"

enum { FORM_BITS = 0x0f, BASE_BITS = 0x70, LONGEST_AUGMENTATION = 8 };

/* Every linker writes the index in this way. */
enum { INDEX_VERSION = 1, INDEX_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4 };

struct index_row {
    int32_t start, entry; /* relative to the index */
};

/* A position is an address in .eh_frame, and an offset in .debug_frame. */
struct frame_listing {
    uint64_t start, position;
};

struct record {
    struct cursor cursor; /* what follows its id */
    uint64_t end;         /* a position, like the next */
    uint64_t common;      /* unless it is itself a common entry */
    bool is_common;
};

static uint64_t position_in(const struct record *record)
{
    return record->end - record->cursor.rest.size;
}

static bool read_record(const struct frame_table *table, uint64_t position, struct record *record)
{
    struct str bytes =
        table->image ? image_at(table->image, position) : str_drop(table->dwarf->frames, position);
    struct cursor rest = {.rest = bytes};
    size_t id_size;
    record->cursor = cursor_record(&rest, &id_size);
    record->end = position + (bytes.size - rest.rest.size);
    uint64_t id_position = position_in(record);
    uint64_t id = cursor_number(&record->cursor, table->image ? sizeof(uint32_t) : id_size);
    record->is_common = table->image ? id == 0 : (uint32_t)id == UINT32_MAX;
    record->common = table->image ? id_position - id : id;
    return !record->cursor.overrun;
}

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & FORM_BITS) {
    case DW_EH_PE_sdata4:
        return (uint64_t)cursor_read(cursor, int32_t);
    case DW_EH_PE_udata4:
        return cursor_read(cursor, uint32_t);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_read(cursor, uint64_t);
    case DW_EH_PE_udata2:
        return cursor_read(cursor, uint16_t);
    case DW_EH_PE_sdata2:
        return (uint64_t)cursor_read(cursor, int16_t);
    case DW_EH_PE_uleb128:
        return cursor_uleb(cursor);
    case DW_EH_PE_sleb128:
        return cursor_sleb(cursor);
    default:
        *cursor = (struct cursor){.overrun = true};
        return 0;
    }
}

/* How a common entry says that its functions' entries are written. */
struct entry_form {
    uint8_t encoding;
    bool has_data;
};

static bool read_augmentation(struct cursor *cursor, struct str letters, struct entry_form *form,
                              struct frame_entry *entry)
{
    form->has_data = str_consume(&letters, STR("z"));
    struct cursor data = {.rest = cursor_bytes(cursor, form->has_data ? cursor_uleb(cursor) : 0)};
    for (size_t i = 0; i < letters.size; i++) {
        if (letters.data[i] == 'R')
            form->encoding = cursor_read(&data, uint8_t);
        else if (letters.data[i] == 'S')
            entry->is_signal = true;
        else if (letters.data[i] == 'P') /* the function that handles exceptions */
            read_encoded(&data, cursor_read(&data, uint8_t));
        else if (letters.data[i] == 'L')
            cursor_bytes(&data, 1);
        else if (letters.data[i] != 'B' && letters.data[i] != 'G') /* aarch64's key and tags */
            return false;
    }
    return !data.overrun;
}

static bool read_common(const struct frame_table *table, uint64_t position, struct entry_form *form,
                        struct frame_entry *entry)
{
    struct record record;
    if (!read_record(table, position, &record) || !record.is_common)
        return false;
    struct cursor *cursor = &record.cursor;
    uint8_t version = cursor_read(cursor, uint8_t);
    struct str letters = string_at(str_take(cursor->rest, LONGEST_AUGMENTATION), 0);
    cursor_bytes(cursor, letters.size + 1);
    cursor_bytes(cursor, version >= 4 ? 2 : 0); /* the sizes of an address and a segment */
    entry->code_factor = cursor_uleb(cursor);
    entry->data_factor = cursor_sleb(cursor);
    entry->return_column = version == 1 ? cursor_read(cursor, uint8_t) : cursor_uleb(cursor);
    bool is_understood = read_augmentation(cursor, letters, form, entry);
    entry->common_program = cursor->rest;
    return is_understood && !cursor->overrun && version >= 1 && version <= 4;
}

static bool read_entry(const struct frame_table *table, uint64_t position,
                       struct frame_entry *entry)
{
    struct record record;
    struct entry_form form = {.encoding = DW_EH_PE_absptr};
    *entry = (struct frame_entry){0};
    if (!read_record(table, position, &record) || record.is_common ||
        !read_common(table, record.common, &form, entry))
        return false;
    if ((form.encoding & BASE_BITS) == DW_EH_PE_pcrel)
        entry->start = position_in(&record);
    else if (form.encoding & BASE_BITS)
        return false;
    entry->start += read_encoded(&record.cursor, form.encoding);
    entry->size = read_encoded(&record.cursor, form.encoding);
    if (form.has_data)
        cursor_bytes(&record.cursor, cursor_uleb(&record.cursor));
    entry->program = record.cursor.rest;
    return !record.cursor.overrun;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct frame_listing *)a)->start,
                   ((const struct frame_listing *)b)->start);
}

static void list_entries(struct frame_table *table, uint64_t first, uint64_t size,
                         struct budget *budget)
{
    struct record record;
    for (uint64_t position = first;
         position - first < size && budget_lasts(budget) && read_record(table, position, &record);
         position = record.end) {
        struct frame_entry entry;
        if (!read_entry(table, position, &entry) || entry.size == 0)
            continue;
        /* A linker takes the entries of dropped code out of .eh_frame only. */
        if ((table->image ||
             dwarf_sections_has_code(table->dwarf, entry.start, entry.start + entry.size)) &&
            budget_take(budget, 2 * sizeof(struct frame_listing)))
            vector_push(&table->listing, (struct frame_listing){entry.start, position});
    }
    vector_sort(&table->listing, compare_starts);
}

static struct str index_rows(struct str index)
{
    struct head {
        uint8_t version, pointer_encoding, count_encoding, row_encoding;
    };
    struct cursor cursor = {.rest = index};
    struct head head = cursor_read(&cursor, struct head);
    read_encoded(&cursor, head.pointer_encoding);
    uint32_t count = (uint32_t)read_encoded(&cursor, head.count_encoding);
    return head.version == INDEX_VERSION && head.row_encoding == INDEX_ENCODING
               ? cursor_bytes(&cursor, count * sizeof(struct index_row))
               : STR("");
}

void frame_table_init_eh(struct frame_table *table, const struct image *image,
                         struct budget *budget)
{
    *table = (struct frame_table){.image = image};
    const Elf64_Phdr *index = image_segment(image, PT_GNU_EH_FRAME);
    if (index) {
        table->index_address = index->p_vaddr;
        table->index = index_rows(image_at(image, index->p_vaddr));
    }
    /* Static programs have no index. */
    GElf_Shdr section;
    if (!table->index.size && image_section(image, ".eh_frame", &section))
        list_entries(table, section.sh_addr, section.sh_size, budget);
}

void frame_table_init_debug(struct frame_table *table, const struct dwarf_sections *dwarf,
                            struct budget *budget)
{
    *table = (struct frame_table){.dwarf = dwarf};
    list_entries(table, 0, dwarf->frames.size, budget);
}

void frame_table_deinit(struct frame_table *table)
{
    vector_deinit(&table->listing);
}

static struct frame_listing listing_at(const struct frame_table *table, size_t number)
{
    if (table->listing.count)
        return table->listing.items[number];
    struct index_row row;
    memcpy(&row, table->index.data + number * sizeof row, sizeof row);
    return (struct frame_listing){table->index_address + (uint64_t)row.start,
                                  table->index_address + (uint64_t)row.entry};
}

bool frame_table_find(const struct frame_table *table, uint64_t address, struct frame_entry *entry)
{
    size_t low = 0, high = table->listing.count + table->index.size / sizeof(struct index_row);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (listing_at(table, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && read_entry(table, listing_at(table, low - 1).position, entry) &&
           address - entry->start < entry->size;
}
