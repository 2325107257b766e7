/* APP_N's watcher takes the pool's lock. The main loop holds that lock while it writes APP_M, which nobody watches. */
#include "common.h"

static pthread_mutex_t pool = PTHREAD_MUTEX_INITIALIZER;

static void resize(const cvarkit_var *var, void *data) {
    pthread_mutex_lock(&pool);
    pthread_mutex_unlock(&pool);
}

static void *tune(void *watched) {
    for (long value = 2;; value++, usleep(200)) cvarkit_set_int(watched, value);
    return NULL;
}

int main(void) {
    const cvarkit_var *watched = declare_int("APP_N"), *other = declare_int("APP_M");
    cvarkit_watch(watched, resize, NULL, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, tune, (void *)watched);
    alarm(12); /* ends a deadlock */
    long value = 0;
    for (double start = now(); now() - start < 8;) {
        pthread_mutex_lock(&pool);
        cvarkit_set_int(other, value++);
        pthread_mutex_unlock(&pool);
    }
    _exit(0);
}
