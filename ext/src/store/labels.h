/* Keys and values that describe a run. They are outside PHP's heap. */
#pragma once

#include "base/compat.h"

enum { MAX_LABELS = 32, MAX_LABEL_KEY_LENGTH = 64, MAX_LABEL_VALUE_LENGTH = 2048 };

/* All zeros is an empty set. */
struct labels {
    struct label {
        zend_string *key, *value;
    } items[MAX_LABELS];
    size_t count;
};

/* Whether a program may use this key. Such a key can be written in `--label KEY=VALUE`. */
bool label_key_is_valid(const zend_string *key);

/* Adds a label, or replaces its value. A long value is cut. Fails if the set is full. */
bool labels_set(struct labels *labels, const char *key, const char *value, size_t length);
void labels_clear(struct labels *labels);
