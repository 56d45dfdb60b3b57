#include "push/protocol.h"

void parcel_list_deinit(parcel_list *parcels)
{
    vector_each (parcel, parcels)
        buffer_deinit(&parcel->body);
    vector_deinit(parcels);
}

static ssize_t append_to_body(void *body, const char *bytes, size_t size)
{
    buffer_append(body, (struct str){bytes, size});
    return (ssize_t)size;
}

FILE *parcel_open_body(struct parcel *parcel)
{
    FILE *stream =
        fopencookie(&parcel->body, "w", (cookie_io_functions_t){.write = append_to_body});
    if (!stream)
        abort(); /* it can fail only if a few hundred bytes can't be allocated */
    return stream;
}
