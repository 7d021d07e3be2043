#include "board.h"

#define TIMER ((volatile uint32_t *)0x40000000)
#define INSTRUCTIONS_PER_TICK 40
#define PAINT 0xA5C3A5C3u
#define PAINTED_WORDS 8192

extern void _start(void);
__attribute__((section(".vectors"), used)) void *const VECTORS[] = {(void *)0x20400000, _start};

typedef struct { Meter *owner; size_t size; } Block;
static Meter unmetered, *current = &unmetered;
static uint32_t *stack_top, started;

void *XMALLOC(size_t size, void *heap, int type) {
    Block *block = malloc(sizeof *block + size);
    *block = (Block){current, size};
    current->heap_B += size;
    if (current->heap_B > current->heap_peak_B) current->heap_peak_B = current->heap_B;
    return block + 1;
}

void XFREE(void *memory, void *heap, int type) {
    if (!memory) return;
    Block *block = (Block *)memory - 1;
    block->owner->heap_B -= block->size;
    free(block);
}

void *XREALLOC(void *memory, size_t size, void *heap, int type) {
    void *moved = XMALLOC(size, heap, type);
    size_t old = memory ? ((Block *)memory - 1)->size : 0;
    memcpy(moved, memory, old < size ? old : size);
    XFREE(memory, heap, type);
    return moved;
}

int board_seed(unsigned char *out, unsigned size) { while (size--) *out++ = rand() >> 8; return 0; }
uint32_t LowResTimer(void) { return 1; }
uint32_t TimeNowInMilliseconds(void) { return 1; }

void meter_start(Meter *meter) {
    __asm__ volatile("mov %0, sp" : "=r"(stack_top));
    for (volatile uint32_t *word = stack_top - PAINTED_WORDS; word < stack_top; word++) *word = PAINT;
    current = meter;
    started = TIMER[1];
}

int meter_stop(int result) {
    current->instructions += (uint64_t)(started - TIMER[1]) * INSTRUCTIONS_PER_TICK;
    uint32_t *word = stack_top - PAINTED_WORDS;
    while (*word == PAINT) word++;
    int stack_B = (stack_top - word) * sizeof *word;
    if (stack_B > current->stack_B) current->stack_B = stack_B;
    current = &unmetered;
    return result;
}

int load(const char *scheme, const char *part, unsigned char *out) {
    char path[99];
    sprintf(path, "pki/%s.%s", scheme, part);
    FILE *file = fopen(path, "rb");
    int size = fread(out, 1, 60000, file);
    fclose(file);
    return size;
}

int pipe_read(Pipe *pipe, void *out, int size) {
    int waiting_B = pipe->written_B - pipe->read_B;
    if (size > waiting_B) size = waiting_B;
    memcpy(out, pipe->data + pipe->read_B, size);
    pipe->read_B += size;
    return size;
}

int pipe_write(Pipe *pipe, const void *data, int size) {
    memcpy(pipe->data + pipe->written_B, data, size);
    pipe->written_B += size;
    return size;
}

void print_handshake(int is_server, const char *kex, const char *scheme, int mutual,
                     const Pipe *pipes, const Meter *of_context, const Meter *of_session) {
    static unsigned char file[60000];
    printf("%s,%s,%s,%d,%d,%d,%d,%d,%.0f,%d,%d,%d\n", is_server ? "server" : "client", kex, scheme,
           mutual, load(scheme, "leaf", file), load(scheme, "intermediate", file),
           pipes[0].written_B, pipes[1].written_B, (double)of_session->instructions,
           of_session->heap_peak_B, of_context->heap_B, of_session->stack_B);
}

int main(int count, char **arguments) {
    TIMER[2] = TIMER[1] = UINT32_MAX;
    TIMER[0] = 1;
    if (strcmp(arguments[1], "operations") == 0) run_operations();
    if (strcmp(arguments[1], "families") == 0) run_families();
    if (strcmp(arguments[1], "large-keys") == 0) run_large_keys();
#ifndef WOLFCRYPT_ONLY
    if (strcmp(arguments[1], "handshakes") == 0) run_handshakes();
#endif
    if (strcmp(arguments[1], "keys") == 0) run_keys();
    return 0;
}
