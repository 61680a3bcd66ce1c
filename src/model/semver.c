#include "model/semver.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/number.h"

#define DIGITS "0123456789"
#define WORD DIGITS "-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    DIGITS_MAX = 18
};

/* Skips words that are joined by dots, and returns what follows; or NULL if one is malformed. */
static const char *skip_words(const char *text, bool allows_leading_zeros)
{
    for (;; text++) {
        size_t length = strspn(text, WORD);
        bool is_padded = length > 1 && *text == '0' && strspn(text, DIGITS) == length;

        if (length == 0 || (is_padded && !allows_leading_zeros))
            return NULL;
        text += length;
        if (*text != '.')
            return text;
    }
}

bool semver_parse(const char *text, struct semver *version)
{
    *version = (struct semver){0};
    for (size_t i = 0; i < ARRAY_LEN(version->numbers); i++) {
        if (i > 0 && *text++ != '.')
            return false;

        size_t length = strspn(text, DIGITS);

        if (length == 0 || length > DIGITS_MAX || (length > 1 && *text == '0'))
            return false;
        version->numbers[i] = strtoll(text, NULL, 10);
        text += length;
    }
    if (*text == '-') {
        version->pre_release = text + 1;
        text = skip_words(text + 1, false);
    }
    if (text && *text == '+')
        text = skip_words(text + 1, true);
    return text && !*text;
}

/* Numbers come before other words, and go by their value. */
static int compare_words(const char *a, size_t a_length, const char *b, size_t b_length)
{
    bool a_counts = strspn(a, DIGITS) == a_length;
    bool b_counts = strspn(b, DIGITS) == b_length;
    int by_length = compare64((int64_t)a_length, (int64_t)b_length);

    if (a_counts != b_counts)
        return a_counts ? -1 : 1;
    if (a_counts && by_length != 0)
        return by_length;

    int by_text = memcmp(a, b, by_length < 0 ? a_length : b_length);

    return by_text ? compare64(by_text, 0) : by_length;
}

static int compare_pre_releases(const char *a, const char *b)
{
    for (;; a++, b++) {
        size_t a_length = strspn(a, WORD);
        size_t b_length = strspn(b, WORD);
        int order = compare_words(a, a_length, b, b_length);

        a += a_length;
        b += b_length;
        if (order != 0 || *a != '.' || *b != '.')
            return order ? order : compare64(*a == '.', *b == '.');
    }
}

int semver_compare(const struct semver *a, const struct semver *b)
{
    for (size_t i = 0; i < ARRAY_LEN(a->numbers); i++) {
        if (a->numbers[i] != b->numbers[i])
            return compare64(a->numbers[i], b->numbers[i]);
    }
    if (!a->pre_release || !b->pre_release)
        return compare64(!a->pre_release, !b->pre_release);
    return compare_pre_releases(a->pre_release, b->pre_release);
}
