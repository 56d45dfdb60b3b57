#include "store/labels.h"

bool label_key_is_valid(const zend_string *key)
{
    size_t length =
        strspn(ZSTR_VAL(key), "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    return length > 0 && length <= MAX_LABEL_KEY_LENGTH && length == ZSTR_LEN(key);
}

bool labels_set(struct labels *labels, const char *key, const char *value, size_t length)
{
    size_t i = 0;
    while (i < labels->count && strcmp(ZSTR_VAL(labels->items[i].key), key) != 0)
        i++;
    if (i == MAX_LABELS)
        return false;
    struct label *label = &labels->items[i];
    if (i == labels->count) {
        label->key = zend_string_init(key, strlen(key), true);
        labels->count++;
    } else {
        zend_string_free(label->value);
    }
    label->value = zend_string_init(value, MIN(length, MAX_LABEL_VALUE_LENGTH), true);
    return true;
}

void labels_clear(struct labels *labels)
{
    for (size_t i = 0; i < labels->count; i++) {
        zend_string_free(labels->items[i].key);
        zend_string_free(labels->items[i].value);
    }
    labels->count = 0;
}
