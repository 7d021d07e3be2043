/* wolfSSL's public-key operations, one at a time. */
#include "board.h"
#include <wolfssl/wolfcrypt/settings.h>
#include <wolfssl/wolfcrypt/aes.h>
#include <wolfssl/wolfcrypt/asn.h>
#include <wolfssl/wolfcrypt/curve25519.h>
#include <wolfssl/wolfcrypt/ecc.h>
#include <wolfssl/wolfcrypt/ed25519.h>
#include <wolfssl/wolfcrypt/falcon.h>
#include <wolfssl/wolfcrypt/hash.h>
#include <wolfssl/wolfcrypt/rsa.h>
#include <wolfssl/wolfcrypt/wc_lms.h>
#include <wolfssl/wolfcrypt/wc_mldsa.h>
#include <wolfssl/wolfcrypt/wc_mlkem.h>
#include <wolfssl/wolfcrypt/wc_slhdsa.h>

/* ML-DSA uses rejection sampling, so its mean needs many signatures. */
#define SIGNATURES 300
#define VERIFY(name, call) do { \
    word32 signature_B = size; \
    int valid = 1; \
    MEASURE(name, "verify", 1, call); \
    MUST(valid - 1); \
} while (0)

static WC_RNG rng;
static byte out[60000], in[8000], message[32] = {1};
static word32 size;

/* wolfSSL reads the room in `out` from the place where it writes the size. */
static word32 *room(void) {
    size = sizeof out;
    return &size;
}

static void ml_kem(const char *name, int type) {
    static MlKemKey key;
    word32 ciphertext_B;
    wc_MlKemKey_Init(&key, type, NULL, INVALID_DEVID);
    wc_MlKemKey_CipherTextSize(&key, &ciphertext_B);
    MEASURE(name, "keygen", 1, wc_MlKemKey_MakeKey(&key, &rng));
    MEASURE(name, "encaps", 1, wc_MlKemKey_Encapsulate(&key, out, in, &rng));
    MEASURE(name, "decaps", 1, wc_MlKemKey_Decapsulate(&key, in, out, ciphertext_B));
}

static void curve(const char *name, const char *ecdsa, int key_B) {
    static ecc_key key;
    wc_ecc_init(&key);
    wc_ecc_set_rng(&key, &rng);
    MEASURE(name, "keygen", 1, wc_ecc_make_key(&rng, key_B, &key));
    MEASURE(name, "agree", 1, wc_ecc_shared_secret(&key, &key, out, room()));
    MEASURE(ecdsa, "sign", 4, wc_ecc_sign_hash(message, 32, out, room(), &rng, &key));
    VERIFY(ecdsa, wc_ecc_verify_hash(out, signature_B, message, 32, &valid, &key));
}

static void edwards_and_montgomery(void) {
    static curve25519_key key;
    static ed25519_key signer;
    wc_curve25519_init(&key);
    MEASURE("X25519", "keygen", 1, wc_curve25519_make_key(&rng, 32, &key));
    MEASURE("X25519", "agree", 1, wc_curve25519_shared_secret(&key, &key, out, room()));
    wc_ed25519_init(&signer);
    MUST(wc_ed25519_make_key(&rng, 32, &signer));
    MEASURE("Ed25519", "sign", 1, wc_ed25519_sign_msg(message, 32, out, room(), &signer));
    VERIFY("Ed25519", wc_ed25519_verify_msg(out, signature_B, message, 32, &valid, &signer));
}

static void rsa(const char *name, int bits) {
    static RsaKey key;
    word32 at = 0;
    wc_InitRsaKey(&key, NULL);
    MUST(wc_RsaPrivateKeyDecode(in, &at, &key, load(name, "key", in)));
    MEASURE(name, "sign", 1, wc_RsaSSL_Sign(message, 32, out, bits / 8, &key, &rng));
    MEASURE(name, "verify", 1, wc_RsaSSL_Verify(out, bits / 8, in, bits / 8, &key));
}

static void ml_dsa(const char *name, int level, int signatures) {
    static wc_MlDsaKey key;
    wc_MlDsaKey_Init(&key, NULL, INVALID_DEVID);
    wc_MlDsaKey_SetParams(&key, level);
    MUST(wc_MlDsaKey_MakeKey(&key, &rng));
    MEASURE(name, "sign", signatures, wc_MlDsaKey_SignCtx(&key, NULL, 0, out, room(), message, 32, &rng));
    VERIFY(name, wc_MlDsaKey_VerifyCtx(&key, out, signature_B, NULL, 0, message, 32, &valid));
}

static void falcon(const char *name, int level) {
    static falcon_key key;
    wc_falcon_init(&key);
    wc_falcon_set_level(&key, level);
    word32 at = 0;
    MUST(wc_Falcon_PrivateKeyDecode(in, &at, &key, load(name, "key", in)));
    MEASURE(name, "sign", 2, wc_falcon_sign_msg(message, 32, out, room(), &key, &rng));
    VERIFY(name, wc_falcon_verify_msg(out, signature_B, message, 32, &valid, &key));
}

static void slh_dsa(const char *name, int parameters) {
    static SlhDsaKey key;
    static const byte signed_message[32];
    MUST(wc_SlhDsaKey_Init(&key, parameters, NULL, INVALID_DEVID));
    MUST(wc_SlhDsaKey_ImportPublic(&key, in, load(name, "public", in)));
    size = load(name, "signature", out);
    VERIFY(name, wc_SlhDsaKey_Verify(&key, NULL, 0, signed_message, 32, out, signature_B));
}

static void lms(const char *name, int height, int winternitz) {
    static LmsKey key;
    static const byte signed_message[32];
    wc_LmsKey_Init(&key, NULL, INVALID_DEVID);
    MUST(wc_LmsKey_SetParameters(&key, 1, height, winternitz));
    MUST(wc_LmsKey_ImportPubRaw(&key, in, load(name, "public", in)));
    size = load(name, "signature", out);
    VERIFY(name, wc_LmsKey_Verify(&key, out, signature_B, signed_message, 32));
}

void run_operations(void) {
    wolfCrypt_Init();
    MUST(wc_InitRng(&rng));
    ml_kem("ML-KEM-512", WC_ML_KEM_512);
    ml_kem("ML-KEM-768", WC_ML_KEM_768);
    ml_kem("ML-KEM-1024", WC_ML_KEM_1024);
    curve("P-256", "ECDSA-P-256", 32);
    curve("P-384", "ECDSA-P-384", 48);
    edwards_and_montgomery();
    rsa("RSA-2048", 2048);
    rsa("RSA-3072", 3072);
    lms("LMS_SHA256_H10_W4", 10, 4);
    lms("LMS_SHA256_H10_W8", 10, 8);
    falcon("Falcon-512", 1);
    falcon("Falcon-1024", 5);
    ml_dsa("ML-DSA-44", 2, SIGNATURES);
    ml_dsa("ML-DSA-65", 3, SIGNATURES);
    ml_dsa("ML-DSA-87", 5, SIGNATURES);
    for (int parameters = 0; parameters < 12; parameters++) slh_dsa(SLH_DSA_NAMES[parameters], parameters);
}

static void symmetric(void) {
    static Aes aes;
    wc_AesInit(&aes, NULL, INVALID_DEVID);
    MUST(wc_AesGcmSetKey(&aes, message, 16));
    MEASURE("AES-128-GCM", "kilobyte", 4, wc_AesGcmEncrypt(&aes, out, in, 1000, message, 12, out + 1000, 16, message, 5));
    MEASURE("SHA-256", "kilobyte", 4, wc_Sha256Hash(in, 1000, out));
    MEASURE("SHA-384", "kilobyte", 4, wc_Sha384Hash(in, 1000, out));
    MEASURE("SHA3-256", "kilobyte", 4, wc_Sha3_256Hash(in, 1000, out));
}

/* The lattice schemes go first, so that each build draws the same random numbers for them. */
void run_families(void) {
    wolfCrypt_Init();
    MUST(wc_InitRng(&rng));
    ml_dsa("ML-DSA-44", 2, 8);
    ml_kem("ML-KEM-768", WC_ML_KEM_768);
    falcon("Falcon-512", 1);
    curve("P-256", "ECDSA-P-256", 32);
    curve("P-384", "ECDSA-P-384", 48);
    edwards_and_montgomery();
    rsa("RSA-2048", 2048);
    lms("LMS_SHA256_H10_W4", 10, 4);
    slh_dsa(SLH_DSA_NAMES[0], 0);
    slh_dsa(SLH_DSA_NAMES[6], 6);
    symmetric();
}

void run_large_keys(void) {
    wolfCrypt_Init();
    MUST(wc_InitRng(&rng));
    curve("P-521", "ECDSA-P-521", 66);
    rsa("RSA-4096", 4096);
}

static void print_keys(const char *name, const char *public, int public_B, const char *private, int private_B) {
    printf("%s,%s,%d\n%s,%s,%d\n", name, public, public_B, name, private, private_B);
}

static void ml_kem_keys(const char *name, int rank) {
    int vector_B = rank * MLKEM_N * sizeof(sword16);
    printf("%s,keygen,%d\n", name, sizeof(MlKemKey));
    print_keys(name, "encaps", sizeof(MlKemKey) + vector_B, "decaps", sizeof(MlKemKey) + 2 * vector_B);
}

static void ml_dsa_keys(const char *name, int public_B, int secret_B) {
    print_keys(name, "verify", sizeof(wc_MlDsaKey) + public_B, "sign", sizeof(wc_MlDsaKey) + public_B + secret_B);
}

void run_keys(void) {
    static const struct { const char *name; int size_B; } SIGNERS[] = {
        {"ECDSA-P-256", sizeof(ecc_key)}, {"ECDSA-P-384", sizeof(ecc_key)},
        {"RSA-2048", sizeof(RsaKey)}, {"RSA-3072", sizeof(RsaKey)}, {"Ed25519", sizeof(ed25519_key)},
        {"Falcon-512", sizeof(falcon_key)}, {"Falcon-1024", sizeof(falcon_key)},
        {"LMS_SHA256_H10_W4", sizeof(LmsKey)}, {"LMS_SHA256_H10_W8", sizeof(LmsKey)}};
    for (unsigned i = 0; i < COUNT(SIGNERS); i++)
        print_keys(SIGNERS[i].name, "verify", SIGNERS[i].size_B, "sign", SIGNERS[i].size_B);
    for (unsigned i = 0; i < COUNT(SLH_DSA_NAMES); i++)
        print_keys(SLH_DSA_NAMES[i], "verify", sizeof(SlhDsaKey), "sign", sizeof(SlhDsaKey));
    print_keys("X25519", "keygen", sizeof(curve25519_key), "agree", 2 * sizeof(curve25519_key));
    print_keys("P-256", "keygen", sizeof(ecc_key), "agree", 2 * sizeof(ecc_key));
    print_keys("P-384", "keygen", sizeof(ecc_key), "agree", 2 * sizeof(ecc_key));
    ml_kem_keys("ML-KEM-512", 2);
    ml_kem_keys("ML-KEM-768", 3);
    ml_kem_keys("ML-KEM-1024", 4);
    ml_dsa_keys("ML-DSA-44", 1312, 2560);
    ml_dsa_keys("ML-DSA-65", 1952, 4032);
    ml_dsa_keys("ML-DSA-87", 2592, 4896);
}
