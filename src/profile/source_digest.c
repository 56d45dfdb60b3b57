#include "profile/source_digest.h"

/* Digests are stored in files, so the hash must never change. */
uint64_t source_digest(struct str contents)
{
    uint64_t hash = hash_bytes(contents.data, contents.size);
    return hash > DIGEST_NONE_FITS ? hash : DIGEST_NONE_FITS + 1;
}

uint64_t profile_source_digest(const struct profile *profile, struct str path)
{
    uint32_t id = string_table_find(&profile->source_paths, path);
    return id == NO_ID ? DIGEST_UNKNOWN : profile->source_digests.items[id];
}

void profile_add_source_digest(struct profile *profile, struct str path, uint64_t digest)
{
    if (digest == DIGEST_UNKNOWN || path.size == 0)
        return;
    uint32_t id = string_table_intern(&profile->source_paths, path);
    if (id == profile->source_digests.count)
        vector_push(&profile->source_digests, digest);
    else if (profile->source_digests.items[id] != digest)
        profile->source_digests.items[id] = DIGEST_NONE_FITS;
}

enum source_fit profile_check_source(const struct profile *profile, struct str path,
                                     struct str contents)
{
    uint64_t digest = profile_source_digest(profile, path);
    if (digest == DIGEST_UNKNOWN)
        return SOURCE_UNCHECKED;
    return digest == source_digest(contents) ? SOURCE_FITS : SOURCE_CHANGED;
}
