/* The input is read as a quantity. A plain number must agree with the C library's reading. */
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"
#include "model/quantity.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = must_have(strndup((const char *)data, size));
    struct quantity quantity;
    struct error err;
    char *end = NULL;

    if (quantity_parse(text, &quantity, &err) == 0) {
        double expected = strtod(text, &end);
        double got = (double)quantity.units + quantity.nanos / 1e9;

        assert(quantity.units >= 0 && quantity.nanos >= 0 && quantity.nanos < 1000000000);
        assert(quantity_amount(quantity, "cpu") >= quantity_amount(quantity, "memory"));
        assert(*end || expected > 9e18 || fabs(got - expected) <= 2e-9 + expected * 1e-14);
    }
    free(text);
    return 0;
}
