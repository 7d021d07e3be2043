/* Instructions, heap and stack on QEMU's MPS2 board, run with -icount shift=0. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { uint64_t instructions; int heap_B, heap_peak_B, stack_B; } Meter;
typedef struct { unsigned char data[60000]; int read_B, written_B; } Pipe;

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MUST(call) do { \
    int code = (call); \
    if (code < 0) { fprintf(stderr, "%s: %d\n", #call, code); exit(1); } \
} while (0)

/* Adds what `call` uses to `meter`. */
#define METERED(meter, call) (meter_start(meter), meter_stop(call))

/* Prints algorithm,operation,instructions,heap_B,stack_B. */
#define MEASURE(name, operation, runs, call) do { \
    static Meter meter; \
    meter = (Meter){0}; \
    for (int run = 0; run < (runs); run++) MUST(METERED(&meter, call)); \
    printf("%s,%s,%.0f,%d,%d\n", name, operation, (double)meter.instructions / (runs), \
           meter.heap_peak_B, meter.stack_B); \
} while (0)

void meter_start(Meter *meter);
int meter_stop(int result);
int board_seed(unsigned char *out, unsigned size);
/* Reads pki/SCHEME.PART into `out`, and returns its size. */
int load(const char *scheme, const char *part, unsigned char *out);
int pipe_read(Pipe *pipe, void *out, int size);
int pipe_write(Pipe *pipe, const void *data, int size);
void print_handshake(int is_server, const char *kex, const char *scheme, int mutual,
                     const Pipe *pipes, const Meter *of_context, const Meter *of_session);
void run_operations(void);
/* One parameter set of each family, and a kilobyte through each hash and the cipher. */
void run_families(void);
/* P-521 and RSA-4096, which need a build with LARGE_KEYS. */
void run_large_keys(void);
void run_handshakes(void);
/* Prints algorithm,operation,key_B: the key object that an operation needs beside its heap. */
void run_keys(void);

/* In the order of wolfSSL's SlhDsaParam. */
static const char *const SLH_DSA_NAMES[] = {
    "SLH-DSA-SHAKE-128s", "SLH-DSA-SHAKE-128f", "SLH-DSA-SHAKE-192s", "SLH-DSA-SHAKE-192f",
    "SLH-DSA-SHAKE-256s", "SLH-DSA-SHAKE-256f", "SLH-DSA-SHA2-128s", "SLH-DSA-SHA2-128f",
    "SLH-DSA-SHA2-192s", "SLH-DSA-SHA2-192f", "SLH-DSA-SHA2-256s", "SLH-DSA-SHA2-256f"};
