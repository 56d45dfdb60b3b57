#include "symbols/debug_file.h"

#include <lzma.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/cursor.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum { CHECKSUM_STEP = 1 << 20, LARGEST_XZ_STATE = 80 << 20 };

struct wanted {
    const struct debug_search *search;
    struct str build_id;
    uint32_t checksum;     /* used only if there is no build id */
    struct budget *budget; /* for the checksum */
};

static bool has_checksum(const struct wanted *wanted, const struct image *image)
{
    if (image_is_mostly_holes(image)) {
        warnings_add(wanted->search->warnings,
                     "%.*s links to a debug file that is mostly holes; going on without that",
                     STR_ARG(wanted->search->path));
        return false;
    }
    uLong checksum = 0;
    struct str rest = {image->pages.bytes, image->pages.size};
    for (; rest.size && budget_lasts(wanted->budget); rest = str_drop(rest, CHECKSUM_STEP)) {
        struct str step = str_take(rest, CHECKSUM_STEP);
        checksum = crc32_z(checksum, (const Bytef *)step.data, step.size);
    }
    return rest.size == 0 && checksum == wanted->checksum;
}

static bool keep_if_wanted(const struct wanted *wanted, struct image *image)
{
    /* A debuglink may lead back to the stripped file itself, which has the same build id. */
    bool matches = image_section_bytes(image, ".symtab").size ||
                   image_section_bytes(image, ".debug_info").size ||
                   image_section_bytes(image, ".debug_str").size;
    matches = matches && (wanted->build_id.size ? str_equal(image->build_id, wanted->build_id)
                                                : has_checksum(wanted, image));
    if (!matches)
        image_deinit(image);
    return matches;
}

PRINTF_LIKE(3)
static bool try_path(const struct wanted *wanted, struct image *image, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = xvasprintf(format, arguments);
    va_end(arguments);

    pid_t tid = wanted->search->tid;
    bool found = (tid && image_from_path(tid, path, image) && keep_if_wanted(wanted, image)) ||
                 (image_from_path(0, path, image) && keep_if_wanted(wanted, image));
    free(path);
    return found;
}

static bool try_build_id(const struct wanted *wanted, struct image *image)
{
    struct debug_folders *folders = wanted->search->folders;
    if (folders && wanted->build_id.size && debug_folders_find(folders, wanted->build_id, image) &&
        keep_if_wanted(wanted, image))
        return true;
    struct buffer name = {0};
    for (size_t i = 0; i < wanted->build_id.size; i++)
        buffer_printf(&name, i == 1 ? "/%02x" : "%02x", (uint8_t)wanted->build_id.data[i]);
    bool found = name.size && try_path(wanted, image, DEBUG_FOLDER "/.build-id/%s.debug",
                                       buffer_c_string(&name));
    buffer_deinit(&name);
    return found;
}

static bool try_debuginfod(const struct wanted *wanted, struct image *image)
{
    const struct debug_search *search = wanted->search;
    return wanted->build_id.size &&
           debuginfod_fetch(search->debuginfod, wanted->build_id, search->path, image) &&
           keep_if_wanted(wanted, image);
}

/* With its final slash. */
static struct str folder_of(struct str path)
{
    return str_take(path, path.size - str_basename(path).size);
}

/* A link is a name and its NUL, padded to four bytes, then a checksum. */
static bool try_link(struct wanted *wanted, struct str link, struct image *image)
{
    struct str name = string_at(link, 0), folder = folder_of(wanted->search->path);
    struct cursor rest = {.rest = str_drop(link, name.size / 4 * 4 + 4)};
    wanted->checksum = cursor_read(&rest, uint32_t);
    if (rest.overrun || name.size == 0)
        return false;
    return try_path(wanted, image, "%.*s%.*s", STR_ARG(folder), STR_ARG(name)) ||
           try_path(wanted, image, "%.*s.debug/%.*s", STR_ARG(folder), STR_ARG(name)) ||
           try_path(wanted, image, DEBUG_FOLDER "%.*s%.*s", STR_ARG(folder), STR_ARG(name));
}

bool debug_file_find(const struct debug_search *search, const struct image *image,
                     struct budget *budget, struct image *debug_file)
{
    struct wanted wanted = {.search = search, .build_id = image->build_id, .budget = budget};
    return try_build_id(&wanted, debug_file) ||
           try_link(&wanted, image_section_bytes(image, ".gnu_debuglink"), debug_file) ||
           try_debuginfod(&wanted, debug_file);
}

bool debug_file_find_by_id(const struct debug_search *search, struct str build_id,
                           struct image *debug_file)
{
    struct wanted wanted = {.search = search, .build_id = build_id};
    return build_id.size &&
           (try_build_id(&wanted, debug_file) || try_debuginfod(&wanted, debug_file));
}

bool debug_file_find_shared(const struct debug_search *search, struct str link,
                            struct image *shared)
{
    struct str name = string_at(link, 0), folder = folder_of(search->path);
    struct wanted wanted = {.search = search, .build_id = str_drop(link, name.size + 1)};
    if (wanted.build_id.size == 0)
        return false;
    if (try_build_id(&wanted, shared))
        return true;
    /* A relative name starts from the folder of the debug file, which is one of these two. */
    bool found = str_starts_with(name, STR("/"))
                     ? try_path(&wanted, shared, "%.*s", STR_ARG(name))
                     : try_path(&wanted, shared, "%.*s%.*s", STR_ARG(folder), STR_ARG(name)) ||
                           try_path(&wanted, shared, DEBUG_FOLDER "%.*s%.*s", STR_ARG(folder),
                                    STR_ARG(name));
    return found || try_debuginfod(&wanted, shared);
}

bool debug_file_unpack_mini(const struct image *image, struct budget *budget, struct image *mini)
{
    /* The size isn't known beforehand, but pages cost nothing until they are written. Half of the
     * budget is left for an index of the symbols. */
    struct str packed = image_section_bytes(image, ".gnu_debugdata");
    struct pages pages;
    if (packed.size == 0 || !pages_map_zeroes(budget_bytes_left(budget) / 2 + 1, &pages))
        return false;
    uint64_t memory_limit = LARGEST_XZ_STATE;
    size_t taken = 0, made = 0;
    lzma_ret result =
        lzma_stream_buffer_decode(&memory_limit, 0, NULL, (const uint8_t *)packed.data, &taken,
                                  packed.size, (uint8_t *)pages.bytes, &made, pages.size);
    if (result == LZMA_BUF_ERROR || result == LZMA_MEMLIMIT_ERROR)
        budget_refuse(budget, "needs too much memory to read");
    if (result != LZMA_OK || !budget_take(budget, made)) {
        pages_unmap(&pages);
        return false;
    }
    pages.stored_size = made;
    return image_from_pages(pages, mini);
}
