#include "php/values/cached_reader.h"

static size_t read_spans(struct memory *memory, const struct memory_span *spans, size_t count)
{
    struct read_cache *reads = &container_of(memory, struct cached_reader, memory)->reads;
    size_t size = 0;
    reads->failed = false;
    for (size_t i = 0; i < count; i++) {
        read_bytes(reads, spans[i].address, spans[i].size, spans[i].bytes);
        if (reads->failed)
            break;
        size += spans[i].size;
    }
    return size;
}

void cached_reader_init(struct cached_reader *cached, struct memory *memory,
                        const struct php_layout *layout)
{
    *cached = (struct cached_reader){
        .reader = {&cached->memory, layout}, .memory = {read_spans}, .reads = {.memory = memory}};
    read_cache_forget(&cached->reads);
}

void cached_reader_deinit(struct cached_reader *cached)
{
    read_cache_deinit(&cached->reads);
}
