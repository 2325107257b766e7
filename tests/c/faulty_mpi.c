/* An MPI library in the standard ABI with the faults of real ones, chosen by $FAULT. Its index 0 is
 * dead, and it copies a string whole whatever count it promised. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef AS_MPICH /* One of a release that is yet to come, with one int. */
#define VERSION "MPICH Version: 99.0"
#define NAME "MPIR_CVAR_NEW_SWITCH"
#define TYPE 0x209
#define COUNT 1
#else
#define VERSION "Faulty 1.0"
#define NAME "long_text"
#define TYPE 0x243
#define COUNT 8
#endif

static int has(const char *fault) { return getenv("FAULT") && !strcmp(getenv("FAULT"), fault); }

int MPI_Abi_get_version(int *major, int *minor) { return *major = 1, *minor = 0; }
int MPI_Get_library_version(char *text, int *length) { return *length = sprintf(text, VERSION), 0; }
int MPI_T_cvar_get_num(int *count) { return *count = 2, 0; }
int MPI_T_category_get_num(int *count) { return *count = 0; }

int MPI_T_init_thread(int required, int *provided) {
    puts("{ chatter on standard output");
    if (has("hang")) pause();
    *provided = required;
    return has("init");
}

int MPI_T_cvar_get_info(int index, char *name, int *name_length, int *verbosity, intptr_t *type, void **enumeration,
                        char *description, int *description_length, int *bind, int *scope) {
    if (index == 0) return 1007;
    if (has("abort")) abort();
    *name_length = sprintf(name, NAME) + 1, *description_length = sprintf(description, "Text.") + 1;
    *verbosity = 17, *type = TYPE, *enumeration = NULL, *bind = 1, *scope = 2;
    return 0;
}

int MPI_T_cvar_handle_alloc(int index, void *object, void **handle, int *count) {
    return *handle = object, *count = COUNT, index != 1;
}

int MPI_T_cvar_read(void *handle, char *buffer) {
    strcpy(buffer, getenv("OMPI_MCA_long_text") ? getenv("OMPI_MCA_long_text") : "");
    return handle != NULL;
}
