# measure.py runs this. WOLFSSL and MBEDTLS name the libraries' source folders.
CRYPTO = aes asn coding curve25519 ecc ed25519 error falcon fe_operations ge_operations hash hmac \
	fe_low_mem ge_low_mem kdf logging memory random rsa sha sha256 sha3 sha512 sp_armthumb sp_c32 sp_c64 sp_cortexm \
	sp_int wc_encrypt wc_lms wc_lms_impl wc_mldsa wc_mlkem wc_mlkem_poly wc_port wc_slhdsa wolfmath
THUMB2 = $(patsubst %,thumb2-%-asm_c,aes mlkem sha256 sha3 sha512) thumb2-curve25519_c
TLS = $(if $(findstring WOLFCRYPT_ONLY,$(FLAGS)),,internal keys ssl tls tls13 wolfio handshakes)
WOLFSSL_PARTS = $(CRYPTO) $(THUMB2) $(TLS) board operations
MBEDTLS_PARTS = aes asn1parse asn1write bignum bignum_core cipher cipher_wrap constant_time ecdh \
	ecdsa ecp ecp_curves gcm md oid pk pk_ecc pk_wrap pkparse platform platform_util rsa \
	rsa_alt_helpers sha256 sha512 ssl_ciphersuites ssl_client ssl_msg ssl_tls ssl_tls12_client \
	ssl_tls12_server x509 x509_crt board mbedtls

ARM = arm-none-eabi-gcc -Os -mthumb -fomit-frame-pointer -w -ffunction-sections -fdata-sections -I.
LINK = --specs=rdimon.specs -Wl,--gc-sections,--section-start=.vectors=0,-u,VECTORS -lm
ifneq ($(filter mbedtls-%,$(BUILD)),)
VPATH = $(MBEDTLS)/library
PARTS = $(MBEDTLS_PARTS)
SETTINGS = -I$(MBEDTLS)/include '-DMBEDTLS_CONFIG_FILE="mbedtls_settings.h"'
else
VPATH = $(WOLFSSL)/src $(WOLFSSL)/wolfcrypt/src $(WOLFSSL)/wolfcrypt/src/port/arm
PARTS = $(WOLFSSL_PARTS)
SETTINGS = -I$(WOLFSSL) -DWOLFSSL_USER_SETTINGS
endif

.SECONDARY:
build/$(BUILD)/%.o: %.c
	@mkdir -p $(@D) && $(ARM) $(FLAGS) $(SETTINGS) -c $< -o $@
build/$(BUILD).elf: $(PARTS:%=build/$(BUILD)/%.o)
	@$(ARM) $(FLAGS) $^ $(LINK) -o $@
build/host/%.o: %.c
	@mkdir -p $(@D) && gcc -O2 -w -ffunction-sections -I. -DWOLFCRYPT_ONLY $(SETTINGS) -c $< -o $@
pki: | $(patsubst %,build/host/%.o,$(CRYPTO) issue)
	@gcc $| -Wl,--gc-sections -lm -o build/issue && mkdir -p pki && build/issue
