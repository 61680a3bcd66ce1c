#include "kube/secret.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "kube/io.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

const char *secret_clean_token(struct arena *arena, const char *text, struct error *err)
{
    size_t length;

    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    while (isspace((unsigned char)*text))
        text++;
    length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length == 0) {
        error_set(err, "the token is empty");
        return NULL;
    }
    for (size_t i = 0; i < length; i++) {
        if (!isgraph((unsigned char)text[i])) {
            error_set(err, "the token has a space, a line break or a character that is not ASCII");
            return NULL;
        }
    }
    return arena_strndup(arena, text, length);
}

const char *secret_read(struct arena *arena, struct io *io, const char *path, struct error *err)
{
    struct buffer text = {0};

    if (io->read_file(io, path, &text, err) == 0)
        return buffer_finish(&text, arena);
    buffer_free(&text);
    return NULL;
}

const char *secret_read_token(struct arena *arena, struct io *io, const char *path,
                              struct error *err)
{
    const char *text = secret_read(arena, io, path, err);
    const char *token = text ? secret_clean_token(arena, text, err) : NULL;

    if (text && !token)
        error_wrap(err, "%s", path);
    return token;
}

const char *secret_decode(struct arena *arena, const char *text, struct error *err)
{
    EVP_ENCODE_CTX *decoder = must_have(EVP_ENCODE_CTX_new());
    size_t size = strlen(text);
    unsigned char *bytes = arena_alloc(arena, size + 1, 1);
    int length = 0;
    int rest = 0;
    bool decoded;

    EVP_DecodeInit(decoder);
    decoded =
        EVP_DecodeUpdate(decoder, bytes, &length, (const unsigned char *)text, (int)size) >= 0 &&
        EVP_DecodeFinal(decoder, bytes + length, &rest) > 0 && length + rest > 0;
    EVP_ENCODE_CTX_free(decoder);
    if (!decoded) {
        error_set(err, "it is not base64");
        return NULL;
    }
    bytes[length + rest] = '\0';
    return (const char *)bytes;
}

const char *secret_encode(struct arena *arena, const char *text)
{
    size_t length = strlen(text);
    unsigned char *encoded = arena_alloc(arena, length / 3 * 4 + 5, 1);

    EVP_EncodeBlock(encoded, (const unsigned char *)text, (int)length);
    return (const char *)encoded;
}

/* OpenSSL takes this for the password of what is encrypted, and so asks no terminal. */
#define NO_PASSWORD ((void *)"")

static X509 *parse_certificate(const char *text)
{
    BIO *source = must_have(BIO_new_mem_buf(text, -1));
    X509 *certificate = PEM_read_bio_X509(source, NULL, NULL, NO_PASSWORD);

    BIO_free(source);
    ERR_clear_error();
    return certificate;
}

int secret_check_certificate(const char *text, struct error *err)
{
    X509 *certificate = parse_certificate(text);

    if (!certificate)
        return error_set(err, "it holds no PEM certificate");
    X509_free(certificate);
    return 0;
}

int secret_check_pair(const char *certificate, const char *key, struct error *err)
{
    BIO *source = must_have(BIO_new_mem_buf(key, -1));
    EVP_PKEY *parsed_key = PEM_read_bio_PrivateKey(source, NULL, NULL, NO_PASSWORD);
    X509 *parsed = parse_certificate(certificate);
    int rc = 0;

    if (!parsed)
        rc = error_set(err, "the client certificate is no PEM certificate");
    else if (!parsed_key)
        rc = error_set(err, "the client key is no PEM key, or needs a password");
    else if (X509_check_private_key(parsed, parsed_key) != 1)
        rc = error_set(err, "the client key does not belong to the client certificate");
    X509_free(parsed);
    EVP_PKEY_free(parsed_key);
    BIO_free(source);
    ERR_clear_error();
    return rc;
}
