/* Linked or preloaded, it declares variables as a program's own library would. */
#include <assert.h>
#include <cvarkit.h>
#include <stdlib.h>

__attribute__((constructor)) static void declare(void) {
    assert(cvarkit_declare("{\"format\": 1, \"cvars\": ["
                           "{\"name\": \"X_DEPTH\", \"type\": \"int\", \"default\": 7, \"max\": 9},"
                           "{\"name\": \"X_FAST\", \"type\": \"bool\", \"default\": true}]}") == CVARKIT_OK);
    if (getenv("SERVE")) assert(cvarkit_serve() == CVARKIT_OK);
}
