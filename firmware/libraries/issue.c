/* On the host: writes a root, an intermediate, a leaf and its key for each scheme, into pki/. */
#include "board.h"
#include <wolfssl/wolfcrypt/settings.h>
#include <wolfssl/wolfcrypt/asn.h>
#include <wolfssl/wolfcrypt/ecc.h>
#include <wolfssl/wolfcrypt/ed25519.h>
#include <wolfssl/wolfcrypt/falcon.h>
#include <wolfssl/wolfcrypt/rsa.h>
#include <wolfssl/wolfcrypt/wc_lms.h>
#include <wolfssl/wolfcrypt/wc_mldsa.h>
#include <wolfssl/wolfcrypt/wc_slhdsa.h>

#define MOST_B 60000

typedef struct { const char *name; int type, signature, parameter; } Scheme;
static const Scheme SCHEMES[] = {
    {"ECDSA-P-256", ECC_TYPE, CTC_SHA256wECDSA, 32},
    {"ECDSA-P-384", ECC_TYPE, CTC_SHA384wECDSA, 48},
    {"Ed25519", ED25519_TYPE, CTC_ED25519, 32},
    {"RSA-2048", RSA_TYPE, CTC_SHA256wRSA, 2048},
    {"RSA-3072", RSA_TYPE, CTC_SHA256wRSA, 3072},
    {"ML-DSA-44", ML_DSA_44_TYPE, CTC_ML_DSA_44, 2},
    {"ML-DSA-65", ML_DSA_65_TYPE, CTC_ML_DSA_65, 3},
    {"ML-DSA-87", ML_DSA_87_TYPE, CTC_ML_DSA_87, 5},
    {"Falcon-512", FALCON_LEVEL1_TYPE, CTC_FALCON_LEVEL1, 1},
    {"Falcon-1024", FALCON_LEVEL5_TYPE, CTC_FALCON_LEVEL5, 5},
};
static const Scheme LARGE_SCHEMES[] = {
    {"ECDSA-P-521", ECC_TYPE, CTC_SHA512wECDSA, 66},
    {"RSA-4096", RSA_TYPE, CTC_SHA256wRSA, 4096},
};
static WC_RNG rng;
static byte buffer[MOST_B];

int board_seed(unsigned char *out, unsigned size) { while (size--) *out++ = rand(); return 0; }

static void save(const char *scheme, const char *part, const byte *data, int size) {
    char path[99];
    sprintf(path, "pki/%s.%s", scheme, part);
    FILE *file = fopen(path, "wb");
    fwrite(data, 1, size, file);
    fclose(file);
}

/* Leaves the private key's DER in `buffer`. */
static void *new_key(const Scheme *scheme, int *size) {
    void *key = calloc(1, MOST_B);
    int parameter = scheme->parameter;
    switch (scheme->type) {
    case ECC_TYPE:
        wc_ecc_init(key);
        MUST(wc_ecc_make_key(&rng, parameter, key));
        *size = wc_EccKeyToDer(key, buffer, MOST_B);
        break;
    case ED25519_TYPE:
        wc_ed25519_init(key);
        MUST(wc_ed25519_make_key(&rng, parameter, key));
        *size = wc_Ed25519KeyToDer(key, buffer, MOST_B);
        break;
    case RSA_TYPE:
        wc_InitRsaKey(key, NULL);
        MUST(wc_MakeRsaKey(key, parameter, 65537, &rng));
        *size = wc_RsaKeyToDer(key, buffer, MOST_B);
        break;
    case FALCON_LEVEL1_TYPE:
    case FALCON_LEVEL5_TYPE:
        wc_falcon_init(key);
        wc_falcon_set_level(key, parameter);
        MUST(wc_falcon_make_key(key, &rng));
        *size = wc_Falcon_KeyToDer(key, buffer, MOST_B);
        break;
    default:
        wc_MlDsaKey_Init(key, NULL, INVALID_DEVID);
        wc_MlDsaKey_SetParams(key, parameter);
        MUST(wc_MlDsaKey_MakeKey(key, &rng));
        *size = wc_MlDsaKey_PrivateKeyToDer(key, buffer, MOST_B);
    }
    MUST(*size);
    return key;
}

static void issue_chain(const Scheme *scheme) {
    static const char *PARTS[] = {"root", "intermediate", "leaf"};
    static byte der[MOST_B];
    static Cert cert;
    void *issuer = NULL;
    int size = 0, key_size;
    for (int depth = 0; depth < 3; depth++) {
        void *key = new_key(scheme, &key_size);
        wc_InitCert(&cert);
        strcpy(cert.subject.country, "DE");
        strcpy(cert.subject.org, "Example Devices");
        strcpy(cert.subject.unit, "Public key infrastructure for connected products");
        strcpy(cert.subject.commonName, PARTS[depth]);
        cert.sigType = scheme->signature;
        cert.isCA = depth < 2;
        MUST(wc_SetKeyUsage(&cert, cert.isCA ? "keyCertSign" : "digitalSignature"));
        if (issuer) MUST(wc_SetIssuerBuffer(&cert, der, size));
        MUST(wc_MakeCert_ex(&cert, der, MOST_B, scheme->type, key, &rng));
        MUST(size = wc_SignCert_ex(cert.bodySz, cert.sigType, der, MOST_B, scheme->type,
                                   issuer ? issuer : key, &rng));
        save(scheme->name, PARTS[depth], der, size);
        issuer = key;
    }
    save(scheme->name, "key", buffer, key_size);
}

static byte lms_state[4096];
static int lms_write(const byte *state, word32 size, void *unused) {
    memcpy(lms_state, state, size);
    return WC_LMS_RC_SAVED_TO_NV_MEMORY;
}
static int lms_read(byte *state, word32 size, void *unused) {
    memcpy(state, lms_state, size);
    return WC_LMS_RC_READ_TO_MEMORY;
}

/* Hash-based keys take too long to make in the emulator, so it is given a signature to verify. */
static void sign_lms(int height, int winternitz) {
    static LmsKey key;
    static const byte message[32];
    char name[40];
    word32 size = MOST_B;
    sprintf(name, "LMS_SHA256_H%d_W%d", height, winternitz);
    wc_LmsKey_Init(&key, NULL, INVALID_DEVID);
    MUST(wc_LmsKey_SetParameters(&key, 1, height, winternitz));
    wc_LmsKey_SetWriteCb(&key, lms_write);
    wc_LmsKey_SetReadCb(&key, lms_read);
    wc_LmsKey_SetContext(&key, lms_state);
    MUST(wc_LmsKey_MakeKey(&key, &rng));
    MUST(wc_LmsKey_Sign(&key, buffer, &size, message, sizeof message));
    save(name, "signature", buffer, size);
    size = MOST_B;
    MUST(wc_LmsKey_ExportPubRaw(&key, buffer, &size));
    save(name, "public", buffer, size);
}

static void sign_slh_dsa(int parameters) {
    static SlhDsaKey key;
    static const byte message[32];
    word32 size = MOST_B;
    MUST(wc_SlhDsaKey_Init(&key, parameters, NULL, INVALID_DEVID));
    MUST(wc_SlhDsaKey_MakeKey(&key, &rng));
    MUST(wc_SlhDsaKey_Sign(&key, NULL, 0, message, sizeof message, buffer, &size, &rng));
    save(SLH_DSA_NAMES[parameters], "signature", buffer, size);
    size = MOST_B;
    MUST(wc_SlhDsaKey_ExportPublic(&key, buffer, &size));
    save(SLH_DSA_NAMES[parameters], "public", buffer, size);
}

int main(void) {
    wolfCrypt_Init();
    MUST(wc_InitRng(&rng));
    for (unsigned i = 0; i < COUNT(SCHEMES); i++) issue_chain(&SCHEMES[i]);
    sign_lms(10, 4);
    sign_lms(10, 8);
    for (int parameters = 0; parameters < 12; parameters++) sign_slh_dsa(parameters);
    for (unsigned i = 0; i < COUNT(LARGE_SCHEMES); i++) issue_chain(&LARGE_SCHEMES[i]);
    return 0;
}
