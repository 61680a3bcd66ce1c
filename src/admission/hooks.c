/* The tables of what the webhook server answers. */
#include "admission/admission.h"

const struct hook *const hooks[] = {
    NULL,
};

const struct endpoint *const endpoints[] = {
    NULL,
};
