/* What the programs in this folder share. Each exits with 0 if the library is a good guest. */
#define _GNU_SOURCE
#include <cvarkit.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static inline const cvarkit_var *declare_int(const char *name) {
    char catalog[200];
    snprintf(catalog, sizeof catalog, "{\"format\":1,\"cvars\":[{\"name\":\"%s\",\"type\":\"int\",\"default\":1}]}", name);
    if (cvarkit_declare(catalog) != CVARKIT_OK) abort();
    return cvarkit_find(name);
}
