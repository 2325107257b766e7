// Preloaded, it runs the shell line in BEFORE_FSYNC at the moment when a file is about to be synced.
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int descriptor) {
    const char *line = getenv("BEFORE_FSYNC");
    unsetenv("LD_PRELOAD");
    if (line && system(line) != 0) abort();
    return (int)syscall(SYS_fsync, descriptor);
}
