/* The wolfSSL settings of the example meter: DTLS 1.2 with a pre-shared key, on a Cortex-M33. */
#define SINGLE_THREADED
#define NO_FILESYSTEM
#define WOLFSSL_USER_IO
#define WOLFSSL_SMALL_STACK

#define WOLFSSL_DTLS
#define WOLFSSL_DTLS_CID
#define WOLFSSL_STATIC_PSK
#define HAVE_AESCCM
#define NO_OLD_TLS
#define NO_RSA
#define NO_DH

/* P-256 checks the signature of a firmware update. */
#define HAVE_ECC
#define WOLFSSL_HAVE_SP_ECC
#define WOLFSSL_SP_SMALL
#define WOLFSSL_SP_ARM_CORTEX_M_ASM
