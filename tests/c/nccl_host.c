/* Loads a tuner plugin as NCCL does: nccl_host LIBRARY VERSION
 * Each input line, RANKS NODES OPERATION BYTES RULED_OUT_ALGORITHM, gets a communicator of its own and
 * the answer ALGORITHM PROTOCOL CHANNELS CHUNK. $THEN_UNSET names a variable to unset after each init. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef void (*Logger)(int, unsigned long, const char *, int, const char *, ...);
typedef struct {
    const char *name;
    union {
        int (*v2)(size_t, size_t, Logger, void **);
        int (*v5)(void **, uint64_t, size_t, size_t, Logger, void *, void *);
    } init;
    union {
        int (*v2)(void *, int, size_t, int, int, int, int *, int *, int *);
        int (*v3)(void *, int, size_t, int, float **, int, int, int *);
        int (*v4)(void *, int, size_t, int, float **, int, int, int, int *);
    } info;
    int (*destroy)(void *);
    int (*chunk)(void *, int, size_t, int, int, int, size_t *);
} Plugin;

static void logger(int level, unsigned long flags, const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: flags %lx, level %d: ", file, line, flags, level);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

int main(int argc, char **argv) {
    char symbol[32];
    void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library) return 100;
    int version = atoi(argv[2]), operation, ruled_out, status;
    snprintf(symbol, sizeof symbol, "ncclTunerPlugin_v%d", version);
    Plugin *plugin = dlsym(library, symbol);
    const void *(*find)(const char *) = dlsym(library, "cvarkit_find");
    int (*set_text)(const void *, const char *) = dlsym(library, "cvarkit_set_text");

    for (size_t ranks, nodes, bytes; scanf("%zu %zu %d %zu %d", &ranks, &nodes, &operation, &bytes, &ruled_out) == 5;) {
        void *context;
        status = version < 5 ? plugin->init.v2(ranks, nodes, logger, &context)
                             : plugin->init.v5(&context, 1, ranks, nodes, logger, NULL, NULL);
        if (status) return status;
        if (getenv("THEN_UNSET") && set_text(find(getenv("THEN_UNSET")), NULL)) return 101;

        float *costs = malloc(7 * 3 * sizeof *costs);
        /* Under fp8, NCCL multiplies all costs of ring by 1024, also those that it has ruled out. */
        float ignore = ruled_out == 1 ? -1024 : -1;
        int algorithm = -1, protocol = -1, channels = 0;
        size_t chunk = 0;
        for (int cell = 0; cell < 21; cell++) costs[cell] = cell / 3 == ruled_out ? ignore : 7;
        status = version == 2   ? plugin->info.v2(context, operation, bytes, 0, 1, 1, &algorithm, &protocol, &channels)
                 : version == 3 ? plugin->info.v3(context, operation, bytes, 1, (float **)costs, 7, 3, &channels)
                                : plugin->info.v4(context, operation, bytes, 1, (float **)costs, 7, 3, 0, &channels);
        for (int cell = 0; cell < 21; cell++) {
            if (costs[cell] == (cell / 3 == ruled_out ? ignore : 7)) continue;
            if (costs[cell] != 0 || algorithm != -1) return 102;
            algorithm = cell / 3, protocol = cell % 3;
        }
        if (version == 6) status |= plugin->chunk(context, operation, bytes, algorithm, protocol, channels, &chunk);
        printf("%d %d %d %zu\n", algorithm, protocol, channels, chunk);
        free(costs);
        if (status | plugin->destroy(context)) return 103;
    }
    return dlclose(library);
}
