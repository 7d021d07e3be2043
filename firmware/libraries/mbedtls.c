/* The operations and handshakes of operations.c and handshakes.c, with Mbed TLS. */
#include "board.h"
#include <mbedtls/ecdh.h>
#include <mbedtls/gcm.h>
#include <mbedtls/platform.h>
#include <mbedtls/sha256.h>
#include <mbedtls/sha512.h>
#include <mbedtls/ssl.h>

typedef struct {
    mbedtls_ssl_config config;
    mbedtls_ssl_context session;
    mbedtls_x509_crt root, chain;
    mbedtls_pk_context key;
    Pipe *in, *out;
    Meter of_context, of_session;
} End;

static const struct { const char *name; int curve; uint16_t groups[4]; } GROUPS[] = {
    {"X25519", MBEDTLS_ECP_DP_CURVE25519, {29, 23, 24}},
    {"P-256", MBEDTLS_ECP_DP_SECP256R1, {23, 24}},
    {"P-384", MBEDTLS_ECP_DP_SECP384R1, {24, 23}},
};
static const char *SCHEMES[] = {"ECDSA-P-256", "ECDSA-P-384", "RSA-2048", "RSA-3072"};
static unsigned char file[4000], out[512], digest[32] = {1};
static Pipe pipes[2];
static End ends[2];

void *XMALLOC(size_t size, void *heap, int type);
void XFREE(void *memory, void *heap, int type);

static void *allocate(size_t count, size_t size) { return memset(XMALLOC(count * size, NULL, 0), 0, count * size); }
static void release(void *memory) { XFREE(memory, NULL, 0); }
static int random_bytes(void *unused, unsigned char *bytes, size_t size) { return board_seed(bytes, size); }

static void key_exchange(const char *name, int curve) {
    static mbedtls_ecp_group group;
    static mbedtls_ecp_point point;
    static mbedtls_mpi secret, shared;
    MUST(mbedtls_ecp_group_load(&group, curve));
    MEASURE(name, "keygen", 1, mbedtls_ecdh_gen_public(&group, &secret, &point, random_bytes, NULL));
    MEASURE(name, "agree", 1, mbedtls_ecdh_compute_shared(&group, &shared, &point, &secret, random_bytes, NULL));
}

static void signature(const char *name) {
    mbedtls_pk_context key = {0};
    size_t size;
    MUST(mbedtls_pk_parse_key(&key, file, load(name, "key", file), NULL, 0, random_bytes, NULL));
    MEASURE(name, "sign", 1, mbedtls_pk_sign(&key, MBEDTLS_MD_SHA256, digest, 32, out, sizeof out, &size, random_bytes, NULL));
    MEASURE(name, "verify", 1, mbedtls_pk_verify(&key, MBEDTLS_MD_SHA256, digest, 32, out, size));
}

void run_operations(void) {
    mbedtls_platform_set_calloc_free(allocate, release);
    for (unsigned i = 0; i < COUNT(GROUPS); i++) key_exchange(GROUPS[i].name, GROUPS[i].curve);
    for (unsigned i = 0; i < COUNT(SCHEMES); i++) signature(SCHEMES[i]);
}

void run_families(void) {
    static mbedtls_gcm_context gcm;
    mbedtls_platform_set_calloc_free(allocate, release);
    for (unsigned i = 0; i < COUNT(GROUPS); i++) key_exchange(GROUPS[i].name, GROUPS[i].curve);
    for (unsigned i = 0; i < 3; i++) signature(SCHEMES[i]);
    MUST(mbedtls_gcm_setkey(&gcm, MBEDTLS_CIPHER_ID_AES, digest, 128));
    MEASURE("AES-128-GCM", "kilobyte", 4, mbedtls_gcm_crypt_and_tag(&gcm, MBEDTLS_GCM_ENCRYPT, 1000, digest, 12, digest, 5, file, file + 1000, 16, out));
    MEASURE("SHA-256", "kilobyte", 4, mbedtls_sha256(file, 1000, out, 0));
    MEASURE("SHA-384", "kilobyte", 4, mbedtls_sha512(file, 1000, out, 1));
}

void run_large_keys(void) {
    mbedtls_platform_set_calloc_free(allocate, release);
    key_exchange("P-521", MBEDTLS_ECP_DP_SECP521R1);
    signature("ECDSA-P-521");
    signature("RSA-4096");
}

static int receive(void *end, unsigned char *bytes, size_t size) {
    return pipe_read(((End *)end)->in, bytes, size) ?: MBEDTLS_ERR_SSL_WANT_READ;
}

static int transmit(void *end, const unsigned char *bytes, size_t size) {
    return pipe_write(((End *)end)->out, bytes, size);
}

static int configure(End *end, int is_server, const char *scheme, const uint16_t *groups, int mutual) {
    mbedtls_ssl_config *config = &end->config;
    MUST(mbedtls_ssl_config_defaults(config, is_server, MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT));
    mbedtls_ssl_conf_rng(config, random_bytes, NULL);
    mbedtls_ssl_conf_groups(config, groups);
    if (!is_server || mutual) {
        MUST(mbedtls_x509_crt_parse_der(&end->root, file, load(scheme, "root", file)));
        mbedtls_ssl_conf_ca_chain(config, &end->root, NULL);
        mbedtls_ssl_conf_authmode(config, MBEDTLS_SSL_VERIFY_REQUIRED);
    }
    if (is_server || mutual) {
        MUST(mbedtls_x509_crt_parse_der(&end->chain, file, load(scheme, "leaf", file)));
        MUST(mbedtls_x509_crt_parse_der(&end->chain, file, load(scheme, "intermediate", file)));
        MUST(mbedtls_pk_parse_key(&end->key, file, load(scheme, "key", file), NULL, 0, random_bytes, NULL));
        MUST(mbedtls_ssl_conf_own_cert(config, &end->chain, &end->key));
    }
    return 0;
}

static void handshake(int kex, const char *scheme, int mutual) {
    memset(ends, 0, sizeof ends);
    memset(pipes, 0, sizeof pipes);
    for (int side = 0; side < 2; side++) {
        End *end = &ends[side];
        end->in = &pipes[!side];
        end->out = &pipes[side];
        METERED(&end->of_context, configure(end, side, scheme, GROUPS[kex].groups, mutual));
        MUST(METERED(&end->of_session, mbedtls_ssl_setup(&end->session, &end->config)));
        mbedtls_ssl_set_hostname(&end->session, NULL);
        mbedtls_ssl_set_bio(&end->session, end, transmit, receive, NULL);
    }
    for (int turn = 0; turn < 5; turn++) {
        End *end = &ends[turn % 2];
        int result = METERED(&end->of_session, mbedtls_ssl_handshake(&end->session));
        if (turn >= 3) MUST(result);
    }
    for (int side = 0; side < 2; side++)
        print_handshake(side, GROUPS[kex].name, scheme, mutual, pipes, &ends[side].of_context, &ends[side].of_session);
}

void run_handshakes(void) {
    mbedtls_platform_set_calloc_free(allocate, release);
    for (unsigned run = 0; run < 2 * COUNT(SCHEMES); run++) handshake(run % COUNT(GROUPS), SCHEMES[run / 2], run % 2);
}

/* Its keys are part of the parsed certificates. */
void run_keys(void) {}
