/* Prints what libfabric takes from FI_<argv[2]>, which is a bool, an int or a size. */
#include <rdma/fabric.h>
#include <stdio.h>

/* Debian's headers leave this one out. */
int fi_param_get(void *provider, const char *name, void *value);

int main(int argc, char **argv) {
    struct fi_param *all;
    int count;
    size_t value = 0;
    if (argc != 3 || fi_getparams(&all, &count)) return 2;
    if (fi_param_get(NULL, argv[2], &value)) return printf("ignored") < 0;
    return (argv[1][0] == 's' ? printf("%zu", value) : printf("%d", (int)value)) < 0;
}
