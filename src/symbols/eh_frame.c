#include "symbols/eh_frame.h"

#include <dwarf.h>

#include "base/cursor.h"

/* Only one encoding is understood: the one that every linker and compiler uses, except in the large
 * code model. An entry in another encoding is treated as covering no address. */
enum { INDEX_VERSION = 1, INDEX_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4 };

struct entry_head {
    uint32_t length;
    uint32_t common_entry; /* 0 if this is a common entry (CIE), which describes no function */
    int32_t start;         /* relative to this field */
    uint32_t size;
};

static uint64_t start_if_covering(const struct entry_head *entry, uint64_t entry_address,
                                  uint64_t address)
{
    uint64_t start = entry_address + offsetof(struct entry_head, start) + (uint64_t)entry->start;
    return entry->common_entry && address - start < entry->size ? start : 0;
}

static uint64_t search_index(const struct image *image, uint64_t base, uint64_t address)
{
    struct index_head {
        uint8_t version, pointer_encoding, count_encoding, row_encoding;
        uint32_t pointer, count;
    };
    struct index_row {
        int32_t start, entry; /* relative to the index */
    } row;

    struct cursor cursor = {.rest = image_at(image, base)};
    struct index_head head = cursor_read(&cursor, struct index_head);
    struct str rows = cursor_bytes(&cursor, head.count * sizeof row);
    if (head.version != INDEX_VERSION || head.count_encoding != DW_EH_PE_udata4 ||
        head.row_encoding != INDEX_ENCODING)
        return 0;

    uint64_t entry_address = 0;
    for (size_t low = 0, high = rows.size / sizeof row; low < high;) {
        size_t middle = low + (high - low) / 2;
        memcpy(&row, rows.data + middle * sizeof row, sizeof row);
        if (base + (uint64_t)row.start <= address) {
            entry_address = base + (uint64_t)row.entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (!entry_address)
        return 0;
    cursor = (struct cursor){.rest = image_at(image, entry_address)};
    struct entry_head entry = cursor_read(&cursor, struct entry_head);
    return start_if_covering(&entry, entry_address, address);
}

/* Static programs have no index. */
static uint64_t search_section(const struct image *image, uint64_t address)
{
    GElf_Shdr section;
    if (!image_section(image, ".eh_frame", &section))
        return 0;
    struct str bytes = str_take(image_at(image, section.sh_addr), section.sh_size);
    uint64_t start = 0;
    for (size_t offset = 0; !start && offset < bytes.size;) {
        struct cursor cursor = {.rest = str_drop(bytes, offset)};
        struct entry_head entry = cursor_read(&cursor, struct entry_head);
        if (entry.length == 0)
            break;
        start = start_if_covering(&entry, section.sh_addr + offset, address);
        offset += sizeof entry.length + entry.length;
    }
    return start;
}

uint64_t eh_frame_function_start(const struct image *image, uint64_t address)
{
    const Elf64_Phdr *index = image_segment(image, PT_GNU_EH_FRAME);
    return index ? search_index(image, index->p_vaddr, address) : search_section(image, address);
}
