#include "live/webhook/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <time.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "kube/secret.h"

enum {
    HOSTS_MAX = 16,
    SERIAL_BITS = 127,
};

/* With these fixed arguments, OpenSSL fails only for lack of memory or of entropy. */
static void must_succeed(int result)
{
    must_have(result > 0 ? &result : NULL);
}

static X509 *parse(const char *text)
{
    BIO *source = must_have(BIO_new_mem_buf(text ? text : "", -1));
    X509 *certificate = PEM_read_bio_X509(source, NULL, NULL, (void *)"");

    BIO_free(source);
    ERR_clear_error();
    return certificate;
}

static const char *take_text(struct arena *arena, BIO *memory)
{
    char *bytes = NULL;
    long length = BIO_get_mem_data(memory, &bytes);
    const char *text = arena_strndup(arena, bytes, (size_t)length);

    BIO_free(memory);
    return text;
}

static X509 *draft(const char *name, EVP_PKEY *key, int64_t from, int64_t until)
{
    X509 *certificate = must_have(X509_new());
    BIGNUM *serial = must_have(BN_new());

    must_succeed(X509_set_version(certificate, X509_VERSION_3));
    must_succeed(BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY));
    must_have(BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)));
    must_have(ASN1_TIME_set(X509_getm_notBefore(certificate), from / SECOND));
    must_have(ASN1_TIME_set(X509_getm_notAfter(certificate), until / SECOND));
    must_succeed(X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                            (const unsigned char *)name, -1, -1, 0));
    must_succeed(X509_set_pubkey(certificate, key));
    BN_free(serial);
    return certificate;
}

static void extend(X509 *certificate, X509 *issuer, int kind, const char *value)
{
    X509V3_CTX context;

    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);

    X509_EXTENSION *extension = must_have(X509V3_EXT_nconf_nid(NULL, &context, kind, value));

    must_succeed(X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

static void add_hosts(X509 *certificate, const char *host, const char *earlier)
{
    X509 *before = parse(earlier);
    GENERAL_NAMES *names =
        before ? X509_get_ext_d2i(before, NID_subject_alt_name, NULL, NULL) : NULL;
    ASN1_OCTET_STRING *address = a2i_IPADDRESS(host);

    if (!names)
        names = must_have(GENERAL_NAMES_new());
    if (!certificate_covers(earlier, host))
        must_succeed(sk_GENERAL_NAME_push(
            names,
            must_have(a2i_GENERAL_NAME(NULL, NULL, NULL, address ? GEN_IPADD : GEN_DNS, host, 0))));
    while (sk_GENERAL_NAME_num(names) > HOSTS_MAX)
        GENERAL_NAME_free(sk_GENERAL_NAME_shift(names));
    must_succeed(X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0, 0));
    ASN1_OCTET_STRING_free(address);
    GENERAL_NAMES_free(names);
    X509_free(before);
}

static const char *sign(struct arena *arena, X509 *certificate, X509 *issuer, EVP_PKEY *key)
{
    BIO *memory = must_have(BIO_new(BIO_s_mem()));

    must_succeed(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)));
    extend(certificate, issuer, NID_subject_key_identifier, "hash");
    extend(certificate, issuer, NID_authority_key_identifier, "keyid:always");
    must_succeed(X509_sign(certificate, key, EVP_sha256()));
    must_succeed(PEM_write_bio_X509(memory, certificate));
    return take_text(arena, memory);
}

struct credential certificate_issue(struct arena *arena, const char *host, const char *earlier,
                                    int64_t from, int64_t until)
{
    EVP_PKEY *signing_key = must_have(EVP_EC_gen("P-256"));
    EVP_PKEY *key = must_have(EVP_EC_gen("P-256"));
    X509 *authority = draft("Muster webhook authority", signing_key, from, until);
    X509 *server = draft("Muster webhook", key, from, until);
    BIO *memory = must_have(BIO_new(BIO_s_mem()));
    struct credential credential;

    extend(authority, authority, NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    extend(authority, authority, NID_key_usage, "critical,keyCertSign");
    credential.authority = sign(arena, authority, authority, signing_key);
    extend(server, authority, NID_basic_constraints, "critical,CA:FALSE");
    extend(server, authority, NID_key_usage, "critical,digitalSignature");
    extend(server, authority, NID_ext_key_usage, "serverAuth");
    add_hosts(server, host, earlier);
    credential.certificate = sign(arena, server, authority, signing_key);
    must_succeed(PEM_write_bio_PrivateKey(memory, key, NULL, NULL, 0, NULL, NULL));
    credential.key = take_text(arena, memory);
    X509_free(server);
    X509_free(authority);
    EVP_PKEY_free(key);
    EVP_PKEY_free(signing_key);
    return credential;
}

int64_t certificate_expiry(const struct credential *credential)
{
    X509 *server = parse(credential->certificate);
    X509 *authority = parse(credential->authority);
    struct error err;
    struct tm end;
    bool sound = server && authority && credential->key &&
                 secret_check_pair(credential->certificate, credential->key, &err) == 0 &&
                 X509_verify(server, X509_get0_pubkey(authority)) == 1 &&
                 ASN1_TIME_to_tm(X509_get0_notAfter(server), &end);

    X509_free(authority);
    X509_free(server);
    ERR_clear_error();
    return sound ? timegm(&end) * SECOND : 0;
}

bool certificate_covers(const char *certificate, const char *host)
{
    X509 *parsed = parse(certificate);
    bool covers = parsed && (X509_check_ip_asc(parsed, host, 0) == 1 ||
                             X509_check_host(parsed, host, 0, 0, NULL) == 1);

    X509_free(parsed);
    return covers;
}
