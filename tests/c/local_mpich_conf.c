/* When preloaded, makes MPICH read ./mpich.conf, so that a test need not write to /etc. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

FILE *fopen(const char *path, const char *mode) {
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return next(strcmp(path, "/etc/mpich.conf") == 0 ? "mpich.conf" : path, mode);
}
