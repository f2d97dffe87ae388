#include "symbols/digest.h"

#include <windows.h>
// After windows.h, which it needs.
#include <bcrypt.h>

enum {
    LARGEST_DIGEST = 64,
    LARGEST_STEP = 1 << 30
};

static struct {
    const char *name;
    const wchar_t *system_name;
    ULONG size;
    BCRYPT_ALG_HANDLE provider; // opened on first use
} algorithms[] = {
    {"MD5", BCRYPT_MD5_ALGORITHM, 16},       {"SHA1", BCRYPT_SHA1_ALGORITHM, 20},
    {"SHA256", BCRYPT_SHA256_ALGORITHM, 32}, {"SHA384", BCRYPT_SHA384_ALGORITHM, 48},
    {"SHA512", BCRYPT_SHA512_ALGORITHM, 64},
};

bool digest_compute(struct span algorithm, const struct span *parts, size_t count,
                    struct buffer *hex)
{
    size_t i = 0;
    while (i < COUNT_OF(algorithms) && !span_equal(algorithm, span_of_string(algorithms[i].name)))
        i++;
    if (i == COUNT_OF(algorithms))
        return false;
    if (!algorithms[i].provider)
        BCryptOpenAlgorithmProvider(&algorithms[i].provider, algorithms[i].system_name, NULL, 0);
    BCRYPT_HASH_HANDLE hash;
    if (BCryptCreateHash(algorithms[i].provider, &hash, NULL, 0, NULL, 0, 0) != 0)
        return false;
    for (const struct span *part = parts; part < parts + count; part++)
        for (size_t done = 0; done < part->size; done += LARGEST_STEP)
            BCryptHashData(hash, (UCHAR *)part->data + done,
                           (ULONG)min_u64(part->size - done, LARGEST_STEP), 0);
    uint8_t digest[LARGEST_DIGEST];
    bool is_done = BCryptFinishHash(hash, digest, algorithms[i].size, 0) == 0;
    BCryptDestroyHash(hash);
    if (is_done)
        buffer_hex(hex, span_of(digest, algorithms[i].size));
    return is_done;
}
