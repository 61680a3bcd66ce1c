#include "support/identity.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include "base/alloc.h"
#include "base/arena.h"

static const char *take_text(struct arena *arena, BIO *memory)
{
    char *bytes = NULL;
    long length = BIO_get_mem_data(memory, &bytes);
    const char *text = arena_strndup(arena, bytes, (size_t)length);

    (void)BIO_reset(memory);
    return text;
}

struct identity identity_make(struct arena *arena, const char *name)
{
    EVP_PKEY *key = must_have(EVP_EC_gen("P-256"));
    X509 *certificate = must_have(X509_new());
    X509_NAME *subject = X509_get_subject_name(certificate);
    BIO *memory = must_have(BIO_new(BIO_s_mem()));
    struct identity identity;

    X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, (const unsigned char *)name, -1, -1, 0);
    X509_set_issuer_name(certificate, subject);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -60);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());
    PEM_write_bio_X509(memory, certificate);
    identity.certificate = take_text(arena, memory);
    PEM_write_bio_PrivateKey(memory, key, NULL, NULL, 0, NULL, NULL);
    identity.key = take_text(arena, memory);
    BIO_free(memory);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return identity;
}
