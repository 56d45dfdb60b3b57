/* Reads PHP's values out of any memory: live, in a core file or in a copy.
 *
 * Any address may be given. Each function reads a bounded amount, and fails unless what is there
 * looks right. None caches, so give them a memory in which small reads are cheap. */
#pragma once

#include "base/buffer.h"
#include "php/layout.h"
#include "process/memory.h"

struct value_reader {
    struct memory *memory;
    const struct php_layout *layout; /* must have LAYOUT_VALUES */
};

/* These give 0 for what can't be read. */
uint8_t peek_u8(const struct value_reader *reader, uint64_t address);
uint32_t peek_u32(const struct value_reader *reader, uint64_t address);
uint64_t peek_u64(const struct value_reader *reader, uint64_t address);

/* Numbered as in every PHP since 7.0. */
enum zval_type {
    ZVAL_UNDEFINED,
    ZVAL_NULL,
    ZVAL_FALSE,
    ZVAL_TRUE,
    ZVAL_INTEGER,
    ZVAL_FLOAT,
    ZVAL_STRING,
    ZVAL_ARRAY,
    ZVAL_OBJECT,
    ZVAL_RESOURCE,
    ZVAL_REFERENCE,
    ZVAL_INDIRECT, /* in a table of variables or properties: the address of the real zval */
    ZVAL_INTERNAL, /* any other, such as the pointers in the engine's own tables */
};

struct zval {
    enum zval_type type;
    union {
        uint64_t address;
        int64_t integer;
        double number;
    };
};

bool zval_read(const struct value_reader *reader, uint64_t address, struct zval *value);

/* Replaces an indirect value, and then a reference, with what it stands for. */
bool zval_follow(const struct value_reader *reader, struct zval *value);

/* Appends at most `limit` bytes of a zend_string. `length` gets its whole length, unless NULL. */
bool zstring_read(const struct value_reader *reader, uint64_t address, size_t limit,
                  struct buffer *text, uint64_t *length);

/* Appends a string that ends in a NUL. Fails if it is longer than `limit`. */
bool cstring_read(const struct value_reader *reader, uint64_t address, size_t limit,
                  struct buffer *text);

/* A HashTable: an array, or a table of variables, properties, classes or functions. */
struct ztable {
    uint64_t slots;
    uint32_t slot_size;
    uint32_t count;     /* of elements */
    uint32_t used;      /* slots, with those of deleted elements */
    uint32_t capacity;  /* 0 until the slots are allocated */
    uint32_t hash_size; /* the bytes that precede the slots in their allocation */
    bool packed;        /* its keys are the slots' numbers */
};

struct ztable_entry {
    struct zval value; /* ZVAL_UNDEFINED in a slot whose element was deleted */
    uint64_t key;      /* a zend_string, or 0 where the key is `index` */
    int64_t index;
};

bool ztable_read(const struct value_reader *reader, uint64_t address, struct ztable *table);

/* `slot` is less than `table->used`. */
bool ztable_read_entry(const struct value_reader *reader, const struct ztable *table, uint32_t slot,
                       struct ztable_entry *entry);

struct zobject {
    uint64_t class, handlers;
    uint64_t slots;      /* a zval for each declared property */
    uint64_t properties; /* a table, or 0. Declared properties are ZVAL_INDIRECT in it. */
    uint32_t handle;
};

bool zobject_read(const struct value_reader *reader, uint64_t address, struct zobject *object);

/* Where the object's allocation starts. A builtin class keeps its own struct there. */
uint64_t zobject_start(const struct value_reader *reader, uint64_t address);

struct zclass {
    uint64_t name, parent, constructor;
    uint64_t slot_properties; /* private */
    uint32_t slot_count;
    bool is_builtin, is_enum;
};

bool zclass_read(const struct value_reader *reader, uint64_t address, struct zclass *class);

/* Appends the name of the class at `address`. An anonymous one's ends with "@anonymous". */
bool zclass_read_name(const struct value_reader *reader, uint64_t address, struct buffer *name);

/* The zend_property_info of one of an object's slots, or 0 if the slot isn't in use. */
uint64_t zclass_slot_property(const struct value_reader *reader, const struct zclass *class,
                              uint32_t slot);

/* Appends the zend_string that names a property, less the prefix of a private or protected one. */
bool zproperty_read_name(const struct value_reader *reader, uint64_t string, struct buffer *name);

/* A zend_execute_data, with what its function says of its slots. A builtin's slots are its
 * arguments. Other code has its variables, of which the parameters come first, then its
 * temporaries, then the arguments that no parameter took. */
struct zframe {
    uint64_t function;
    uint64_t slots;
    uint64_t this_object;     /* or 0 */
    uint64_t symbols;         /* a table of variables by name, or 0 */
    uint64_t named_arguments; /* a table of those that no parameter took, or 0 */
    uint32_t argument_count;
    uint32_t parameter_count;                 /* without a variadic one */
    uint32_t variable_count, temporary_count; /* 0 for a builtin */
    bool is_builtin, is_variadic;
};

/* Fails for the engine's placeholders, which have no function. */
bool zframe_read(const struct value_reader *reader, uint64_t address, struct zframe *frame);

/* The address of an argument's zval. `index` is less than `argument_count`. */
uint64_t zframe_argument(const struct value_reader *reader, const struct zframe *frame,
                         uint32_t index);

bool zfunction_is_builtin(const struct value_reader *reader, uint64_t function);

/* Each appends a name, without its "$". A variadic parameter's index is `parameter_count`. */
bool zfunction_read_variable_name(const struct value_reader *reader, uint64_t function,
                                  uint32_t index, struct buffer *name);
bool zfunction_read_parameter_name(const struct value_reader *reader, uint64_t function,
                                   uint32_t index, struct buffer *name);
