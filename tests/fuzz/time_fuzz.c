/* The input is read as a duration and as a time. A duration must come back as it is written. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/timestamp.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = must_have(strndup((const char *)data, size));
    struct buffer written = {0};
    struct error err;
    int64_t value = 0;
    int64_t again = -1;

    if (duration_parse(text, &value, &err) == 0) {
        duration_write(&written, value);
        duration_parse(buffer_text(&written), &again, &err);
        assert(value >= 0 && again == value);
    }
    if (timestamp_parse(text, &value, &err) == 0)
        timestamp_write(&written, value);
    buffer_free(&written);
    free(text);
    return 0;
}
