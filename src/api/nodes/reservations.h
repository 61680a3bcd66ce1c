/* Muster's own Reservation, which the model knows as a window. */
#pragma once

#include "api/record.h"
#include "model/window.h"

struct reservation_record {
    struct record record;
    struct window_facts facts;
    const char *phase; /* These two are of its status, and empty where that says nothing. */
    const char *message;
};

extern const struct record_type reservation_type;
