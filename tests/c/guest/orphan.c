/* A served parent exits, on a line of input, while its forked child lives on until the input ends. */
#include "common.h"

int main(void) {
    declare_int("APP_N");
    if (cvarkit_serve() != CVARKIT_OK) return 2;
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
    if (fork() == 0) getchar();
    return 0;
}
