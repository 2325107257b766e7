/* Loads two copies of the library, and unloads one again and again: copies FIRST SECOND */
#include "common.h"

#include <assert.h>
#include <dlfcn.h>
#include <malloc.h>

#define CALL(library, name) ((__typeof__(name) *)dlsym(library, #name))

static void ignore(const cvarkit_var *var, void *data) {}

static void *load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    assert(CALL(library, cvarkit_declare)("{\"format\":1,\"cvars\":[{\"name\":\"A_N\",\"type\":\"int\"}]}") == CVARKIT_OK);
    return library;
}

int main(int argc, char **argv) {
    void *first = load(argv[1]), *second = load(argv[2]);
    const cvarkit_var *ours = CALL(first, cvarkit_at)(0), *theirs = CALL(second, cvarkit_at)(0);
    assert(CALL(first, cvarkit_set_int)(theirs, 5) == CVARKIT_BAD_ARGUMENT);
    assert(CALL(first, cvarkit_set_int)(ours, 5) == CVARKIT_OK);
    assert(CALL(first, cvarkit_watch)(ours, ignore, NULL, NULL));
    assert(CALL(first, cvarkit_unwatch)(CALL(second, cvarkit_watch)(theirs, ignore, NULL, NULL)) == CVARKIT_BAD_ARGUMENT);

    size_t used = 0;
    for (int round = 0; round < 200; round++) {
        if (round == 100) used = mallinfo2().uordblks;
        dlclose(second);
        second = load(argv[2]);
    }
    assert(mallinfo2().uordblks < used + 4096);
    return 0;
}
