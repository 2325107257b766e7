/* A C library declares, reads and dumps its own variables.
 *
 *     cc docs/examples/pool.c $(pkg-config --cflags --libs cvarkit) -o pool
 *     POOL_THREADS=2 ./pool
 */
#include <cvarkit.h>
#include <inttypes.h>
#include <stdio.h>

static const char CATALOG[] =
    "{\"format\": 1, \"cvars\": ["
    " {\"name\": \"POOL_THREADS\", \"type\": \"int\", \"default\": 4, \"min\": 1, \"max\": 256,"
    "  \"description\": \"Worker threads.\"},"
    " {\"name\": \"POOL_STACK\", \"type\": \"size\", \"default\": \"2M\", \"scope\": \"readonly\","
    "  \"description\": \"Stack of each worker.\"}"
    "]}";

int main(void) {
    int64_t threads;
    if (cvarkit_declare(CATALOG) != CVARKIT_OK ||
        cvarkit_get_int(cvarkit_find("POOL_THREADS"), &threads) != CVARKIT_OK) {
        fprintf(stderr, "%s\n", cvarkit_last_error());
        return 1;
    }
    fprintf(stderr, "starting %" PRId64 " threads\n", threads);

    char *dump = cvarkit_dump_json();
    puts(dump);
    cvarkit_free(dump);
    return 0;
}
