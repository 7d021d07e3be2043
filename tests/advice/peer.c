/* One end of one handshake on loopback, as an application would write it.
   calls.inc holds the calls that the plan asks for. The result is printed in the harness's lines.

   peer tls|dtls|dtls-server PORT [ROOT [CERTIFICATE KEY]]; without ROOT it uses a pre-shared key. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <wolfssl/wolfcrypt/settings.h>
#include <wolfssl/ssl.h>

#define MUST(call) if ((call) != WOLFSSL_SUCCESS) return fprintf(stderr, "failed: %s\n", #call), 1

static unsigned server_psk(WOLFSSL *ssl, const char *identity, unsigned char *key, unsigned room,
                           const char **suite) {
    *suite = "TLS13-AES128-GCM-SHA256";
    memset(key, 7, 32);
    return 32;
}

static unsigned client_psk(WOLFSSL *ssl, const char *hint, char *identity, unsigned identity_room,
                           unsigned char *key, unsigned room, const char **suite) {
    strcpy(identity, "device01");
    return server_psk(ssl, identity, key, room, suite);
}

static unsigned old_client_psk(WOLFSSL *ssl, const char *hint, char *identity,
                               unsigned identity_room, unsigned char *key, unsigned room) {
    const char *suite;
    return client_psk(ssl, hint, identity, identity_room, key, room, &suite);
}

int main(int argc, char **argv) {
    int is_dtls = argv[1][0] == 'd', is_server = !strcmp(argv[1], "dtls-server");
    int link = socket(AF_INET, is_dtls ? SOCK_DGRAM : SOCK_STREAM, 0);
    struct sockaddr_in address = {AF_INET, htons(atoi(argv[2])), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *peer = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    char data[256];
    setbuf(stdout, NULL);
    wolfSSL_Init();
    WOLFSSL_METHOD *method = wolfSSLv23_client_method();
#ifdef WOLFSSL_DTLS13
    if (is_dtls) method = is_server ? wolfDTLSv1_3_server_method() : wolfDTLS_client_method();
#endif
    WOLFSSL_CTX *context = wolfSSL_CTX_new(method);
    if (argc > 3) {
        MUST(wolfSSL_CTX_load_verify_locations(context, argv[3], NULL));
    } else {
#ifndef NO_PSK
        wolfSSL_CTX_set_psk_client_callback(context, old_client_psk);
        wolfSSL_CTX_set_psk_client_tls13_callback(context, client_psk);
        wolfSSL_CTX_set_psk_server_tls13_callback(context, server_psk);
#endif
    }
    if (argc > 5) {
        MUST(wolfSSL_CTX_use_certificate_chain_file(context, argv[4]));
        MUST(wolfSSL_CTX_use_PrivateKey_file(context, argv[5], WOLFSSL_FILETYPE_PEM));
    }
    if (is_server) {
        if (bind(link, peer, length)) return perror("bind"), 1;
        puts("ACCEPT");
        recvfrom(link, data, 1, MSG_PEEK, peer, &length);
    }
    if (connect(link, peer, length)) return perror("connect"), 1;
    WOLFSSL *ssl = wolfSSL_new(context);
    MUST(wolfSSL_set_fd(ssl, link));
#ifdef WOLFSSL_DTLS13
    if (is_dtls) MUST(wolfSSL_dtls_set_peer(ssl, peer, length));
#endif
#include "calls.inc"
    int result = is_server ? wolfSSL_accept(ssl) : wolfSSL_connect(ssl);
    if (result != WOLFSSL_SUCCESS)
        return fprintf(stderr, "handshake failed: %d\n", wolfSSL_get_error(ssl, result)), 1;
    /* In TLS 1.3, only a reply proves that the server has accepted the client. */
    if (is_server && wolfSSL_read(ssl, data, sizeof data) <= 0) return 1;
    wolfSSL_write(ssl, "GET / HTTP/1.0\r\n\r\n", 18);
    int is_13 = strstr(wolfSSL_get_version(ssl), "1.3") != NULL;
    if (!is_server && is_13 && wolfSSL_read(ssl, data, sizeof data) <= 0) return 1;
    if (is_13) printf("[benchmark]kex:%s\n", wolfSSL_get_curve_name(ssl));
    printf("[benchmark]suite:%s\n[benchmark_cmd]finish_success:y\n", wolfSSL_get_cipher(ssl));
    return 0;
}
