/* Loads the NCCL at argv[1], which needs no GPU. With argv[2], prints the value of that typed
 * parameter. Without, has NCCL start up far enough to log what it took from its settings. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *nccl = dlopen(argv[1], RTLD_NOW);
    if (!nccl) return 2;
    if (argc == 2) {
        char id[128];
        int (*get_unique_id)(void *) = dlsym(nccl, "ncclGetUniqueId");
        return get_unique_id(id);
    }
    const char *text;
    int length;
    int (*get)(const char *, const char **, int *) = dlsym(nccl, "ncclParamGetParameter");
    if (!get || get(argv[2], &text, &length)) return 3;
    return printf("%s", text) < 0;
}
