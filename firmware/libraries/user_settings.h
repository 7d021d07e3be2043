/* wolfSSL for a Cortex-M, with its assembly. SMALL_MEMORY selects the small-memory build.
   PORTABLE_C leaves out the assembly, and SMALLEST also takes the generic and the small code. */
#define WOLFSSL_GENERAL_ALIGNMENT 4
#define SIZEOF_LONG_LONG 8
#define SINGLE_THREADED
#define WOLFSSL_USER_IO
#define WOLFSSL_NO_SOCK
#define NO_FILESYSTEM
#define NO_WRITEV
#define NO_ASN_TIME
#define USER_TICKS
#define WOLFSSL_IGNORE_FILE_WARN
#define WOLFSSL_SMALL_STACK
#define XMALLOC_USER
int board_seed(unsigned char *out, unsigned size);
#define CUSTOM_RAND_GENERATE_SEED board_seed

#define WOLFSSL_TLS13
#define WOLFSSL_NO_TLS12
#define NO_OLD_TLS
#define HAVE_TLS_EXTENSIONS
#define HAVE_SUPPORTED_CURVES
#define HAVE_HKDF
#define NO_SESSION_CACHE
#define NO_PSK
#define NO_DH
#define NO_DSA
#define NO_RC4
#define NO_MD4
#define NO_MD5
#define NO_DES3
#define NO_PWDBASED
#define NO_ERROR_STRINGS
#define HAVE_AESGCM
#define WOLFSSL_SHA384
#define WOLFSSL_SHA512
#define WOLFSSL_SHA3
#define WOLFSSL_SHAKE128
#define WOLFSSL_SHAKE256

#define HAVE_ECC
#define ECC_USER_CURVES
#define ECC_TIMING_RESISTANT
#define HAVE_CURVE25519
#define HAVE_ED25519
#define WOLFSSL_CURVE25519_NOT_USE_ED25519
#define WC_RSA_BLINDING
#define WC_RSA_PSS
#define WOLFSSL_SP_SMALL

#ifdef SMALLEST
#define PORTABLE_C
#define WOLFSSL_SP_MATH_ALL
#define ECC_SHAMIR
#define CURVED25519_SMALL
#define WOLFSSL_SHA3_SMALL
#define USE_SLOW_SHA256
#define USE_SLOW_SHA512
#define WOLFSSL_AES_SMALL_TABLES
#define GCM_SMALL
#else
#define WOLFSSL_SP_MATH
#define WOLFSSL_HAVE_SP_ECC
#define WOLFSSL_HAVE_SP_RSA
#define GCM_TABLE_4BIT
#endif

#if defined(LARGE_KEYS) || !defined(__arm__)
#define HAVE_ECC521
#define WOLFSSL_SP_521
#define WOLFSSL_SP_4096
#define RSA_MAX_SIZE 4096
#define SP_INT_BITS 4096
#endif

#define WOLFSSL_EXPERIMENTAL_SETTINGS
#define WOLFSSL_HAVE_MLKEM
#define WOLFSSL_PQC_HYBRIDS
#define WOLFSSL_MLKEM_DYNAMIC_KEYS
#define WOLFSSL_HAVE_MLDSA
#define WOLFSSL_MLDSA_DYNAMIC_KEYS
#define HAVE_FALCON
#define WOLFSSL_HAVE_SLHDSA
#define WOLFSSL_SLHDSA_SHA2
#define WOLFSSL_HAVE_LMS

#ifdef ONE_LEVEL /* For code sizes: a product links one parameter set of each algorithm. */
#define WOLFSSL_NO_ML_KEM_512
#define WOLFSSL_NO_ML_KEM_1024
#define WOLFSSL_NO_ML_DSA_65
#define WOLFSSL_NO_ML_DSA_87
#else
#define HAVE_ECC384
#define WOLFSSL_SP_384
#endif

#ifdef SMALL_MEMORY
#define WOLFSSL_MLKEM_MAKEKEY_SMALL_MEM
#define WOLFSSL_MLKEM_ENCAPSULATE_SMALL_MEM
#define WOLFSSL_MLDSA_VERIFY_SMALL_MEM
#define WOLFSSL_MLDSA_SIGN_SMALL_MEM
#define WOLFSSL_MLDSA_MAKE_KEY_SMALL_MEM
#define WOLFSSL_FALCON_SIGN_SMALL_MEM
#endif

#if defined(PORTABLE_C)
#elif defined(__ARM_ARCH_6M__)
#define WOLFSSL_SP_ARM_THUMB_ASM
#elif defined(__arm__)
#define WOLFSSL_SP_ARM_CORTEX_M_ASM
#define WOLFSSL_ARMASM
#define WOLFSSL_ARMASM_THUMB2
#define WOLFSSL_ARMASM_INLINE
#define WOLFSSL_ARMASM_NO_NEON
#define WOLFSSL_ARMASM_NO_HW_CRYPTO
#define WOLFSSL_ARM_ARCH 7
#else /* The host, which only issues the keys and certificates. */
#define WOLFSSL_CERT_GEN
#define WOLFSSL_CERT_EXT
#define WOLFSSL_KEY_GEN
#define WOLFSSL_ALT_NAMES
#undef NO_ASN_TIME
#undef XMALLOC_USER
#endif
