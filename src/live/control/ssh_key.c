#include "live/control/ssh_key.h"

#include <arpa/inet.h>
#include <openssl/core_names.h>
#include <openssl/pem.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"

enum {
    KEY_BITS = 2048
};

static const char *private_text(struct arena *arena, const EVP_PKEY *key)
{
    BIO *pem = must_have(BIO_new(BIO_s_mem()));
    char *bytes = NULL;

    PEM_write_bio_PrivateKey_traditional(pem, key, NULL, NULL, 0, NULL, NULL);

    long length = BIO_get_mem_data(pem, &bytes);
    const char *text = arena_strndup(arena, bytes, (size_t)length);

    BIO_free(pem);
    return text;
}

/* Appends a `string` of RFC 4251. */
static void add_string(struct buffer *blob, const void *bytes, size_t length)
{
    uint32_t prefix = htonl((uint32_t)length);

    buffer_add_bytes(blob, &prefix, sizeof(prefix));
    buffer_add_bytes(blob, bytes, length);
}

/* Appends an `mpint`, which has room for a sign bit. */
static void add_number(struct buffer *blob, const EVP_PKEY *key, const char *name)
{
    unsigned char bytes[KEY_BITS / 8 + 1];
    BIGNUM *number = NULL;

    EVP_PKEY_get_bn_param(key, name, &number);

    int length = BN_num_bits(must_have(number)) / 8 + 1;

    BN_bn2binpad(number, bytes, length);
    add_string(blob, bytes, (size_t)length);
    BN_free(number);
}

static const char *public_text(struct arena *arena, const EVP_PKEY *key)
{
    static const char type[] = "ssh-rsa";
    struct buffer blob = {0};

    add_string(&blob, type, strlen(type));
    add_number(&blob, key, OSSL_PKEY_PARAM_RSA_E);
    add_number(&blob, key, OSSL_PKEY_PARAM_RSA_N);

    unsigned char *encoded = arena_alloc(arena, 2, blob.length);

    EVP_EncodeBlock(encoded, (const unsigned char *)blob.bytes, (int)blob.length);
    buffer_free(&blob);
    return arena_printf(arena, "%s %s\n", type, (const char *)encoded);
}

void ssh_key_make(struct arena *arena, const char **private, const char **public)
{
    EVP_PKEY *key = must_have(EVP_RSA_gen(KEY_BITS));

    *private = private_text(arena, key);
    *public = public_text(arena, key);
    EVP_PKEY_free(key);
}
