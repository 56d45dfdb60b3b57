#include "symbols/symbol_table.h"

#include "base/cursor.h"
#include "symbols/demangle.h"

enum { VERSION_HIDDEN = 0x8000, RADIX_BITS = 11, RADIX = 1 << RADIX_BITS };

/* A table is scanned this many times before an index is built. One dump seldom needs more. */
enum { SCANS_WORTH_AN_INDEX = 32 };

#define NONE SIZE_MAX

struct symbol_extent {
    uint64_t start;
    uint32_t index;
    uint32_t reach; /* how far past `start` this or any earlier symbol goes */
};

/* Item `index` of an array in the file, or zeroes if there is none. */
#define item_at(bytes, type, index) \
    cursor_read(&(struct cursor){.rest = str_drop(bytes, (index) * sizeof(type))}, type)

static size_t entry_count(const struct symbol_table *table)
{
    return table->entries.size / sizeof(Elf64_Sym);
}

static Elf64_Sym entry_at(const struct symbol_table *table, size_t index)
{
    return item_at(table->entries, Elf64_Sym, index);
}

struct str symbol_table_name(const struct symbol_table *table, size_t index)
{
    struct str name = string_at(
        str_take(str_drop(table->names, entry_at(table, index).st_name), LONGEST_NAME), 0);
    return str_next(&name, '@');
}

static struct symbol symbol_at(const struct symbol_table *table, size_t index)
{
    Elf64_Sym entry = entry_at(table, index);
    return (struct symbol){symbol_table_name(table, index), entry.st_value, entry.st_size};
}

/* Finding the tables. */

struct gnu_hash {
    uint32_t first_hashed;
    struct str buckets, chains;
};

static struct gnu_hash gnu_hash_of(struct str bytes)
{
    struct cursor cursor = {.rest = bytes};
    uint64_t bucket_count = cursor_read(&cursor, uint32_t);
    struct gnu_hash hash = {.first_hashed = cursor_read(&cursor, uint32_t)};
    uint64_t filter_words = cursor_read(&cursor, uint32_t);
    cursor_bytes(&cursor, sizeof(uint32_t) + filter_words * sizeof(uint64_t));
    hash.buckets = cursor_bytes(&cursor, bucket_count * sizeof(uint32_t));
    hash.chains = cursor.rest;
    return hash;
}

/* The index after the chain that starts at `index`. */
static size_t chain_end(const struct gnu_hash *hash, size_t index)
{
    if (index < hash->first_hashed)
        return index;
    struct cursor chain = {
        .rest = str_drop(hash->chains, (index - hash->first_hashed) * sizeof(uint32_t))};
    while (!(cursor_read(&chain, uint32_t) & 1) && !chain.overrun)
        index++;
    return index + 1;
}

static struct str dynamic_table(const struct image *image, int64_t tag)
{
    uint64_t address = image_dynamic(image, tag);
    return address ? image_at(image, address) : STR("");
}

/* Only the hash tables tell how many dynamic symbols there are. */
static size_t count_dynamic(const struct symbol_table *table, const struct image *image)
{
    if (!table->gnu_hash.size)
        return item_at(dynamic_table(image, DT_HASH), uint32_t, 1);
    struct gnu_hash hash = gnu_hash_of(table->gnu_hash);
    for (size_t bucket = hash.buckets.size / sizeof(uint32_t); bucket-- > 0;) {
        uint32_t first = item_at(hash.buckets, uint32_t, bucket);
        if (first)
            return chain_end(&hash, first);
    }
    /* With nothing to export, GNU ld leaves the imports uncounted, and they name the PLT stubs. */
    size_t listed = image_section_bytes(image, ".dynsym").size / sizeof(Elf64_Sym);
    return listed ? listed : hash.first_hashed;
}

/* Charges for the index beforehand, which also bounds the time of a scan. */
static void charge(struct symbol_table *table, struct budget *budget)
{
    table->budget = budget;
    if (!budget_take(budget, entry_count(table) * 2 * sizeof(struct symbol_extent)))
        *table = (struct symbol_table){0};
}

void symbol_table_init_dynamic(struct symbol_table *table, const struct image *image,
                               struct budget *budget)
{
    *table = (struct symbol_table){
        .names = str_take(dynamic_table(image, DT_STRTAB), image_dynamic(image, DT_STRSZ)),
        .versions = dynamic_table(image, DT_VERSYM),
        .gnu_hash = dynamic_table(image, DT_GNU_HASH),
    };
    table->entries =
        str_take(dynamic_table(image, DT_SYMTAB), count_dynamic(table, image) * sizeof(Elf64_Sym));
    charge(table, budget);
}

void symbol_table_init_full(struct symbol_table *table, const struct image *image,
                            struct budget *budget)
{
    *table = (struct symbol_table){
        .entries = image_section_bytes(image, ".symtab"),
        .names = image_section_bytes(image, ".strtab"),
    };
    charge(table, budget);
}

void symbol_table_deinit(struct symbol_table *table)
{
    free(table->extents);
    *table = (struct symbol_table){0};
}

/* By name. */

static bool is_defined(const Elf64_Sym *entry)
{
    return entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS;
}

/* It reads no further into the entry's name than it must, since that may be very long. */
static bool is_named(const struct symbol_table *table, const Elf64_Sym *entry, struct str name)
{
    struct str rest = str_drop(table->names, entry->st_name);
    return str_consume(&rest, name) && (!rest.size || rest.data[0] == '\0' || rest.data[0] == '@');
}

bool symbol_table_find(const struct symbol_table *table, struct str name, struct symbol *symbol)
{
    size_t index = 0, end = entry_count(table);
    struct gnu_hash hash = gnu_hash_of(table->gnu_hash);
    if (hash.buckets.size) {
        uint32_t code = 5381;
        for (size_t i = 0; i < name.size; i++)
            code = code * 33 + (uint8_t)name.data[i];
        index = item_at(hash.buckets, uint32_t, code % (hash.buckets.size / sizeof code));
        end = chain_end(&hash, index);
    }
    for (; index < end && index < entry_count(table); index++) {
        Elf64_Sym entry = entry_at(table, index);
        if (is_defined(&entry) && is_named(table, &entry, name)) {
            *symbol = symbol_at(table, index);
            return true;
        }
    }
    return false;
}

/* By address. */

static bool may_be_code(const struct symbol_table *table, const Elf64_Sym *entry)
{
    unsigned type = ELF64_ST_TYPE(entry->st_info);
    /* On ARM, $x and $d mark where instructions and data begin. */
    if (type == STT_NOTYPE && str_starts_with(str_drop(table->names, entry->st_name), STR("$")))
        return false;
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) && is_defined(entry) &&
           entry->st_name && entry->st_size <= INT32_MAX;
}

/* A radix sort: qsort takes several times as long over a large program's symbols. */
static void sort_extents(struct symbol_table *table, uint64_t address_bits)
{
    size_t count = table->extent_count;
    struct symbol_extent *from = table->extents, *to = xreallocarray(NULL, count + 1, sizeof *to);
    for (unsigned shift = 0; shift < 64 && address_bits >> shift; shift += RADIX_BITS) {
        uint32_t next[RADIX + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[(from[i].start >> shift) % RADIX + 1]++;
        for (size_t digit = 1; digit < RADIX; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[next[(from[i].start >> shift) % RADIX]++] = from[i];
        struct symbol_extent *sorted = to;
        to = from;
        from = sorted;
    }
    table->extents = from;
    free(to);
}

static void index_functions(struct symbol_table *table)
{
    uint64_t address_bits = 0, furthest = 0;
    table->extents = xreallocarray(NULL, entry_count(table) + 1, sizeof *table->extents);
    for (size_t i = 0; i < entry_count(table); i++) {
        Elf64_Sym entry = entry_at(table, i);
        if (!may_be_code(table, &entry))
            continue;
        table->extents[table->extent_count++] = (struct symbol_extent){
            entry.st_value, (uint32_t)i, entry.st_size ? (uint32_t)entry.st_size : 1};
        address_bits |= entry.st_value;
    }
    sort_extents(table, address_bits);

    for (size_t i = 0; i < table->extent_count; i++) {
        struct symbol_extent *extent = &table->extents[i];
        if (extent->start + extent->reach > furthest)
            furthest = extent->start + extent->reach;
        extent->reach = (uint32_t)(furthest - extent->start);
    }
}

/* Ranks symbols at the same address; lower is better. The last three criteria prefer free to cfree,
 * raise to gsignal, and open to open64. */
static uint64_t alias_rank(const struct symbol_table *table, size_t index)
{
    Elf64_Sym entry = entry_at(table, index);
    struct str name = symbol_table_name(table, index);
    uint64_t underscores = 0;
    while (underscores < name.size && underscores < UINT8_MAX && name.data[underscores] == '_')
        underscores++;
    bool obsolete = item_at(table->versions, Elf64_Versym, index) & VERSION_HIDDEN;
    bool weak = ELF64_ST_BIND(entry.st_info) == STB_WEAK;
    bool local = ELF64_ST_BIND(entry.st_info) == STB_LOCAL;
    return (uint64_t)(entry.st_size == 0) << 50 | (uint64_t)local << 49 | underscores << 34 |
           (uint64_t)obsolete << 33 | (uint64_t)weak << 32 | (uint32_t)name.size;
}

static bool is_better(const struct symbol_table *table, size_t index, size_t other)
{
    struct symbol a = symbol_at(table, index), b = symbol_at(table, other);
    /* Where one function lies within another, it is the more exact answer. */
    if (a.size && b.size && a.address != b.address)
        return a.address > b.address;
    uint64_t a_rank = alias_rank(table, index), b_rank = alias_rank(table, other);
    return a_rank != b_rank ? a_rank < b_rank : str_compare(a.name, b.name) < 0;
}

/* `*best` is the index of the best symbol for the address so far, or NONE. */
static void consider(const struct symbol_table *table, size_t index, uint64_t address, size_t *best)
{
    Elf64_Sym entry = entry_at(table, index);
    bool covers = address == entry.st_value || address - entry.st_value < entry.st_size;
    if (covers && may_be_code(table, &entry) && budget_lasts(table->budget) &&
        symbol_table_name(table, index).size && (*best == NONE || is_better(table, index, *best)))
        *best = index;
}

static void search_by_scan(const struct symbol_table *table, uint64_t address, size_t *best)
{
    for (size_t i = 0, count = entry_count(table); i < count; i++) {
        Elf64_Sym entry;
        memcpy(&entry, table->entries.data + i * sizeof entry, sizeof entry);
        if (address - entry.st_value <= entry.st_size)
            consider(table, i, address, best);
    }
}

static void search_by_index(struct symbol_table *table, uint64_t address, size_t *best)
{
    if (!table->extents)
        index_functions(table);
    size_t low = 0, high = table->extent_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->extents[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && address - table->extents[low].start < table->extents[low].reach)
        consider(table, table->extents[low].index, address, best);
}

bool symbol_table_at(struct symbol_table *table, uint64_t address, struct symbol *symbol)
{
    size_t best = NONE;
    if (table->searches++ < SCANS_WORTH_AN_INDEX)
        search_by_scan(table, address, &best);
    else
        search_by_index(table, address, &best);
    if (best == NONE || table->budget->is_spent)
        return false;
    *symbol = symbol_at(table, best);
    return true;
}

/* Local symbols are grouped by source file, each group behind an STT_FILE entry. The origin is the
 * function itself if the clone's group has it, or else the global one, or else the first clone. */
uint64_t symbol_table_origin(const struct symbol_table *table, struct symbol clone)
{
    struct str name = without_clone_marks(clone.name);
    uint64_t local = 0, first_clone = 0, global = 0;
    enum { BEFORE_GROUP, IN_GROUP, AFTER_GROUP } place = BEFORE_GROUP;
    for (size_t i = 0, count = entry_count(table); i < count; i++) {
        Elf64_Sym entry = entry_at(table, i);
        if (ELF64_ST_TYPE(entry.st_info) == STT_FILE && place == BEFORE_GROUP)
            local = first_clone = 0;
        else if (ELF64_ST_TYPE(entry.st_info) == STT_FILE)
            place = AFTER_GROUP;
        if (!may_be_code(table, &entry) ||
            !str_starts_with(str_drop(table->names, entry.st_name), name))
            continue;
        if (!budget_lasts(table->budget))
            return clone.address;
        struct str found = symbol_table_name(table, i);
        bool is_plain = found.size == name.size;
        if (ELF64_ST_BIND(entry.st_info) != STB_LOCAL || place == AFTER_GROUP) {
            if (is_plain && ELF64_ST_BIND(entry.st_info) != STB_LOCAL)
                global = entry.st_value;
        } else if (is_plain) {
            local = entry.st_value;
        } else if (str_equal(without_clone_marks(found), name)) {
            first_clone = first_clone ? first_clone : entry.st_value;
            place = entry.st_value == clone.address ? IN_GROUP : place;
        }
    }
    if (place == BEFORE_GROUP)
        return clone.address;
    return local ? local : global ? global : first_clone;
}
