#include "symbols/module_cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "process/maps_check.h"
#include "symbols/target_file.h"

/* Modules that no process uses now are kept for the next worker of a pool, or the next run. */
enum { MOST_IDLE_MODULES = 64, PAGE = 4096, LARGEST_VDSO = 1 << 20 };

/* What tells one file from another. While a module is mapped its inode can't be reused, but the
 * file can still be written to. */
struct identity {
    uint64_t device, inode, size;
    uint64_t version; /* when the file was changed; for an image from memory, a hash of its start */
};

struct cached_module {
    struct module module;
    struct identity identity;
    size_t users;
};

struct module_cache {
    uint32_t advice_given;                  /* a bit for each topic */
    VECTOR(struct cached_module *) modules; /* the idle ones in order of their release */
    struct debuginfod debuginfod;
    struct warnings *warnings;
};

struct module_cache *module_cache_new(struct warnings *warnings)
{
    struct module_cache *cache = xcalloc(1, sizeof *cache);
    cache->warnings = cache->debuginfod.warnings = warnings;
    return cache;
}

static void cached_module_free(struct cached_module *cached)
{
    module_deinit(&cached->module);
    free(cached);
}

void module_cache_free(struct module_cache *cache)
{
    if (!cache)
        return;
    vector_each (cached, &cache->modules)
        cached_module_free(*cached);
    vector_deinit(&cache->modules);
    debuginfod_deinit(&cache->debuginfod);
    free(cache);
}

static struct module *share(struct module_cache *cache, const struct mapped_file *file,
                            const struct identity *identity)
{
    vector_each (entry, &cache->modules) {
        struct cached_module *cached = *entry;
        if (memcmp(&cached->identity, identity, sizeof *identity) == 0 &&
            str_equal(cached->module.search.path, file->code->path)) {
            cached->users++;
            return &cached->module;
        }
    }
    return NULL;
}

static struct module *add(struct module_cache *cache, const struct mapped_file *file,
                          const struct identity *identity, struct image image)
{
    struct cached_module *cached = xmalloc(sizeof *cached);
    *cached = (struct cached_module){.identity = *identity, .users = 1};
    module_init(&cached->module, image,
                &(struct debug_search){.path = file->code->path,
                                       .tid = file->tid,
                                       .debuginfod = &cache->debuginfod,
                                       .warnings = cache->warnings});
    vector_push(&cache->modules, cached);
    return &cached->module;
}

bool module_cache_first_advice(struct module_cache *cache, unsigned topic)
{
    bool given = cache->advice_given & 1U << topic;
    cache->advice_given |= 1U << topic;
    return !given;
}

struct warnings *module_cache_warnings(const struct module_cache *cache)
{
    return cache->warnings;
}

void module_cache_retain(struct module *module)
{
    container_of(module, struct cached_module, module)->users++;
}

void module_cache_release(struct module_cache *cache, struct module *module)
{
    struct cached_module *released = container_of(module, struct cached_module, module);
    if (--released->users > 0)
        return;
    size_t idle = 0, kept = 0;
    vector_each (entry, &cache->modules)
        idle += (*entry)->users == 0;
    for (size_t i = 0; i < cache->modules.count; i++) {
        struct cached_module *cached = cache->modules.items[i];
        if (cached == released)
            continue;
        if (cached->users == 0 && idle > MOST_IDLE_MODULES) {
            cached_module_free(cached);
            idle--;
        } else {
            cache->modules.items[kept++] = cached;
        }
    }
    cache->modules.items[kept] = released;
    cache->modules.count = kept + 1;
}

/* From a file. */

/* A sample may be older than the mappings. The process's memory, and its map_files, then show
 * whichever file has taken the place since. */
static bool is_still_mapped(const struct mapped_file *file)
{
    struct maps_check check;
    maps_check_init(&check);
    bool holds = maps_check_holds(&check, file->tid, file->code);
    maps_check_deinit(&check);
    return holds;
}

static bool is_the_mapped_file(const struct mapped_file *file, const struct stat *status,
                               const struct image *image)
{
    bool same_inode = status->st_ino == file->code->inode;
    if (same_inode && status->st_dev == file->code->device)
        return true;
    enum likeness likeness =
        file->header ? image_compare(image, file->memory, file->header) : LIKENESS_UNKNOWN;
    if (!file->tid)
        return likeness == LIKENESS_SAME || (likeness == LIKENESS_UNKNOWN && !file->code->deleted);
    /* On overlayfs and btrfs, stat and the maps disagree about the device. */
    if (!same_inode)
        return likeness == LIKENESS_SAME && image->build_id.size && is_still_mapped(file);
    if (likeness == LIKENESS_SAME)
        return true;
    return !file->code->deleted && (likeness == LIKENESS_UNKNOWN || !is_still_mapped(file));
}

static enum file_status try_path(struct module_cache *cache, const struct mapped_file *file,
                                 pid_t root_of, const char *path, struct module **module)
{
    struct stat status;
    int fd = target_file_open(root_of, path, &status);
    if (fd < 0)
        return FILE_MISSING;
    struct identity identity = {
        status.st_dev, status.st_ino, (uint64_t)status.st_size,
        id_pair((uint32_t)status.st_mtim.tv_sec, (uint32_t)status.st_mtim.tv_nsec)};
    struct image image;
    *module = share(cache, file, &identity);
    if (!*module && image_from_file(fd, identity.size, &image))
        *module = add(cache, file, &identity, image);
    close(fd);

    if (!*module)
        return FILE_NOT_ELF;
    if (is_the_mapped_file(file, &status, &(*module)->image))
        return FILE_FOUND;
    module_cache_release(cache, *module);
    *module = NULL;
    return FILE_DIFFERENT;
}

static enum file_status open_file(struct module_cache *cache, const struct mapped_file *file,
                                  struct module **module)
{
    const char *path = file->code->path.data;
    if (!file->tid)
        return try_path(cache, file, 0, path, module);

    /* map_files always leads to the right file, but only root may use it. */
    char link[80];
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->tid,
             file->code->start, file->code->end);
    enum file_status status = try_path(cache, file, 0, link, module);
    if (status == FILE_FOUND || status == FILE_NOT_ELF)
        return status;

    /* A path in the maps starts at the target's root directory if the target is in another mount
     * namespace, but at ours if it is in a chroot. So try both. */
    snprintf(link, sizeof link, "/proc/%d/exe", file->tid);
    bool found = try_path(cache, file, file->tid, path, module) == FILE_FOUND ||
                 try_path(cache, file, 0, path, module) == FILE_FOUND ||
                 try_path(cache, file, 0, link, module) == FILE_FOUND;
    return found ? FILE_FOUND : FILE_MISSING;
}

/* From memory. */

static bool is_vdso(const struct mapping *code)
{
    return str_equal(code->path, STR("[vdso]"));
}

/* The vDSO is a whole ELF file, section headers included. */
static bool copy_vdso(const struct mapped_file *file, struct image *image)
{
    struct pages pages;
    size_t size = file->code->end - file->code->start;
    if (size > LARGEST_VDSO || !pages_map_zeroes(size, &pages))
        return false;
    if (memory_read(file->memory, file->code->start, size, pages.bytes))
        return image_from_pages(pages, image);
    pages_unmap(&pages);
    return false;
}

static struct module *copy_from_memory(struct module_cache *cache, const struct mapped_file *file)
{
    const struct mapping *code = file->code;
    char start[PAGE];
    if (!file->header || !memory_read(file->memory, file->header, sizeof start, start))
        return NULL;
    struct identity identity = {code->device, code->inode, 0, hash_bytes(start, sizeof start)};
    struct module *module = share(cache, file, &identity);
    if (module)
        return module;

    struct image image;
    if (is_vdso(code))
        return copy_vdso(file, &image) ? add(cache, file, &identity, image) : NULL;
    if (!image_from_memory(file->memory, code, file->header, &image))
        return NULL;
    if (file->tid)
        warnings_add(cache->warnings,
                     "%s: %s, so it is read from memory and may lack names; root can read the file",
                     code->path.data,
                     code->deleted ? "deleted or replaced since it was loaded"
                                   : "cannot be opened");
    return add(cache, file, &identity, image);
}

enum file_status module_cache_acquire(struct module_cache *cache, const struct mapped_file *file,
                                      struct module **module)
{
    *module = NULL;
    enum file_status status = is_vdso(file->code) ? FILE_MISSING : open_file(cache, file, module);
    if (!*module)
        *module = copy_from_memory(cache, file);
    return status;
}
