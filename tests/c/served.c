/* Serves one variable until a tool sets it to 0, and then does the same in a forked child.
 * Like most C programs, and unlike those in Rust, it would die of SIGPIPE. */
#include <assert.h>
#include <cvarkit.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void serve_until_stopped(const cvarkit_var *running) {
    assert(cvarkit_reset(running) == CVARKIT_OK);
    assert(cvarkit_serve() == CVARKIT_OK && cvarkit_serve() == CVARKIT_OK);
    printf("%d\n", getpid());
    fflush(stdout);
    alarm(60);
    for (bool on = true; on; usleep(1000)) assert(cvarkit_get_bool(running, &on) == CVARKIT_OK);
    /* The tool may still be waiting for its answer. A line of input says that it has that. */
    assert(getchar() == '\n');
}

int main(void) {
    assert(cvarkit_declare("{\"format\": 1, \"cvars\": ["
                           "{\"name\": \"X_RUNNING\", \"type\": \"bool\", \"default\": true}]}") == CVARKIT_OK);
    const cvarkit_var *running = cvarkit_find("X_RUNNING");
    serve_until_stopped(running);
    if (fork() == 0) {
        serve_until_stopped(running);
        return 0;
    }
    int status;
    return wait(&status) < 0 || status != 0;
}
