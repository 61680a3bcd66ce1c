/* Errors: a function that fails returns -1 (or NULL) and leaves a message that the user can act
 * on. Each caller adds in front what it alone knows. */
#pragma once

struct error {
    char message[1024]; /* A longer one is cut short. */
};

/* Sets the message, and returns -1. */
int error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "TEXT: " in front of the message, and returns -1. */
int error_wrap(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
