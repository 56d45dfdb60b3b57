#include "php/tsrm.h"

enum {
    REACH = 8192, /* to either side of a thread pointer */
    STEP = 1024,  /* divides the size of a page */
    MOST_IDS = 4096,
};

/* A tsrm_tls_entry, which is in no header. */
struct record {
    uint64_t globals; /* an array of pointers, by id */
    uint32_t count;
    uint64_t owner; /* a pthread_t */
};

static bool read_export(struct address_space *space, struct memory *memory, const char *name,
                        size_t size, void *value)
{
    struct exported_symbol symbol;
    return address_space_find_export(space, name, &symbol) &&
           memory_read(memory, symbol.address, size, value);
}

uint32_t tsrm_read_id(struct address_space *space, struct memory *memory, const char *name)
{
    uint32_t id;
    return read_export(space, memory, name, sizeof id, &id) ? id : 0;
}

bool tsrm_init(struct tsrm *tsrm, struct address_space *space, struct memory *memory)
{
    *tsrm = (struct tsrm){.memory = memory,
                          .executor_id = tsrm_read_id(space, memory, "executor_globals_id")};
    return tsrm->executor_id &&
           read_export(space, memory, "executor_globals_offset", sizeof tsrm->executor_offset,
                       &tsrm->executor_offset) &&
           read_export(space, memory, "sapi_globals_offset", sizeof tsrm->sapi_offset,
                       &tsrm->sapi_offset);
}

struct php_globals tsrm_globals(const struct tsrm *tsrm, uint64_t record, uint64_t thread_pointer)
{
    return (struct php_globals){.executor = record + (uint64_t)tsrm->executor_offset,
                                .sapi = record + (uint64_t)tsrm->sapi_offset,
                                .owner_address = record + offsetof(struct record, owner),
                                .owner = thread_pointer};
}

static uint64_t read_word(const struct tsrm *tsrm, uint64_t address)
{
    uint64_t word;
    return memory_read(tsrm->memory, address, sizeof word, &word) ? word : 0;
}

static uint64_t globals_of(const struct tsrm *tsrm, const struct record *record, uint32_t id)
{
    bool has = id > 0 && id <= record->count && record->count <= MOST_IDS;
    return has ? read_word(tsrm, record->globals + (id - 1) * sizeof(uint64_t)) : 0;
}

uint64_t tsrm_globals_by_id(const struct tsrm *tsrm, uint64_t address, uint32_t id)
{
    struct record record;
    return memory_read(tsrm->memory, address, sizeof record, &record)
               ? globals_of(tsrm, &record, id)
               : 0;
}

/* Whether it names this thread, and its two ways to the executor's globals agree. */
static bool is_record_of(const struct tsrm *tsrm, uint64_t address, uint64_t thread_pointer)
{
    struct record record;
    return address >= STEP && address <= INT64_MAX && address % sizeof(uint64_t) == 0 &&
           memory_read(tsrm->memory, address, sizeof record, &record) &&
           record.owner == thread_pointer &&
           globals_of(tsrm, &record, tsrm->executor_id) ==
               tsrm_globals(tsrm, address, thread_pointer).executor;
}

/* A copy of the pointer may outlive the record, so both are read, with one system call. */
static bool still_has(const struct tsrm *tsrm, uint64_t thread_pointer, uint64_t address)
{
    uint64_t word;
    struct record record;
    const struct memory_span spans[] = {
        {thread_pointer + (uint64_t)tsrm->slots[0], sizeof word, &word},
        {address, sizeof record, &record}};
    return tsrm->memory->read(tsrm->memory, spans, 2) == sizeof word + sizeof record &&
           word == address && record.owner == thread_pointer;
}

static uint64_t look_up(const struct tsrm *tsrm, uint64_t thread_pointer)
{
    for (size_t i = 0; i < tsrm->slot_count; i++) {
        uint64_t word = read_word(tsrm, thread_pointer + (uint64_t)tsrm->slots[i]);
        if (is_record_of(tsrm, word, thread_pointer))
            return word;
    }
    return 0;
}

/* Returns the record if these bytes point to it, and notes where. */
static uint64_t search_step(struct tsrm *tsrm, uint64_t start, uint64_t thread_pointer)
{
    uint64_t words[STEP / sizeof(uint64_t)], record = 0;
    if (!memory_read(tsrm->memory, start, sizeof words, words))
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(words) && tsrm->slot_count < TSRM_MOST_SLOTS; i++) {
        if (is_record_of(tsrm, words[i], thread_pointer)) {
            record = words[i];
            tsrm->slots[tsrm->slot_count++] = (int64_t)(start + i * sizeof *words - thread_pointer);
        }
    }
    return record;
}

/* The best pointer is the value of TSRM's pthread key, which the C library keeps above a pthread_t:
 * every thread of PHP's has it, and it is cleared when the record is freed. Only if the program had
 * many keys before PHP made its own does it take the copies in thread-local storage, which is below
 * on some CPUs and above on others. */
static uint64_t search(struct tsrm *tsrm, uint64_t thread_pointer)
{
    uint64_t middle = thread_pointer - thread_pointer % STEP, record = 0;
    for (uint64_t distance = 0; !record && distance < REACH; distance += STEP)
        record = search_step(tsrm, middle + distance, thread_pointer);
    for (uint64_t distance = STEP; !record && distance <= REACH; distance += STEP)
        record = search_step(tsrm, middle - distance, thread_pointer);
    return record;
}

uint64_t tsrm_find(struct tsrm *tsrm, uint64_t thread_pointer, uint64_t last)
{
    if (!thread_pointer)
        return 0;
    if (last && still_has(tsrm, thread_pointer, last))
        return last;
    return tsrm->slot_count ? look_up(tsrm, thread_pointer) : search(tsrm, thread_pointer);
}
