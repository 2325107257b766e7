/* Prints all that MPI_T lists, by name, before and after MPI_Init. With an argument, it also tries
 * the variables of declares.c. Every index must keep its meaning, and get_index must agree. */
#include <assert.h>
#include <cvarkit.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The reference runs with no library of ours. */
#pragma weak cvarkit_find
#pragma weak cvarkit_get_int

enum { MOST = 4096, LENGTH = 256 };

static const char *cvar_name(int index) {
    static char name[LENGTH];
    int length = LENGTH, code = MPI_T_cvar_get_info(index, name, &length, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    return code == MPI_SUCCESS ? name : "(dead)";
}

static void list(void) {
    static char known[MOST][LENGTH];
    static int members[MOST];
    int count, found;
    assert(MPI_T_cvar_get_num(&count) == MPI_SUCCESS && count <= MOST);
    for (int index = 0; index < count; index++) {
        const char *name = cvar_name(index);
        printf("cvar %s\n", name);
        if (name[0] == '(') continue;
        assert(!known[index][0] || !strcmp(known[index], name));
        strcpy(known[index], name);
        assert(MPI_T_cvar_get_index(name, &found) == MPI_SUCCESS && !strcmp(cvar_name(found), known[index]));
    }
    assert(MPI_T_category_get_num(&count) == MPI_SUCCESS);
    for (int index = 0; index < count; index++) {
        char name[LENGTH];
        int length = LENGTH, words = 0, cvars, pvars, inner;
        if (MPI_T_category_get_info(index, name, &length, NULL, &words, &cvars, &pvars, &inner)) continue;
        printf("category %s %d %d\n", name, pvars, inner);
        assert(MPI_T_category_get_cvars(index, cvars, members) == MPI_SUCCESS);
        for (int at = 0; at < cvars; at++) printf("member %s %s\n", name, cvar_name(members[at]));
    }
    assert(MPI_T_pvar_get_num(&count) == MPI_SUCCESS);
    printf("pvars %d\n", count);
}

static void try_own(void) {
    int index, count, verbosity, bind, scope, value, length = LENGTH;
    long long number = 0;
    int64_t seen;
    char label[LENGTH];
    MPI_Datatype type;
    MPI_T_enum items;
    MPI_T_cvar_handle handle;
    assert(MPI_T_cvar_get_index("X_DEPTH", &index) == MPI_SUCCESS);
    assert(MPI_T_cvar_get_info(index, NULL, NULL, &verbosity, &type, &items, NULL, NULL, &bind, &scope) == MPI_SUCCESS);
    assert(type == MPI_INT64_T && items == MPI_T_ENUM_NULL && bind == MPI_T_BIND_NO_OBJECT);
    assert(scope == MPI_T_SCOPE_LOCAL && verbosity == MPI_T_VERBOSITY_USER_BASIC);
    assert(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) == MPI_SUCCESS && count == 1);
    assert(MPI_T_cvar_read(handle, &number) == MPI_SUCCESS && number == 7);
    number = 10;
    assert(MPI_T_cvar_write(handle, &number) == MPI_T_ERR_INVALID);
    number = 3;
    assert(MPI_T_cvar_write(handle, &number) == MPI_SUCCESS);
    assert(cvarkit_get_int(cvarkit_find("X_DEPTH"), &seen) == CVARKIT_OK && seen == 3);
    assert(MPI_T_cvar_handle_free(&handle) == MPI_SUCCESS && handle == MPI_T_CVAR_HANDLE_NULL);

    assert(MPI_T_cvar_get_index("X_FAST", &index) == MPI_SUCCESS);
    assert(MPI_T_cvar_get_info(index, NULL, NULL, NULL, &type, &items, NULL, NULL, NULL, NULL) == MPI_SUCCESS);
    assert(type == MPI_INT && MPI_T_enum_get_item(items, 1, &value, label, &length) == MPI_SUCCESS);
    assert(value == 1 && !strcmp(label, "true"));
    assert(MPI_T_enum_get_item(items, 2, &value, label, &length) == MPI_T_ERR_INVALID_INDEX);
    assert(MPI_T_cvar_get_index("X_NOTHING", &index) == MPI_T_ERR_INVALID_NAME);
}

int main(int argc, char **argv) {
    int provided;
    assert(MPI_T_cvar_get_num(&provided) == MPI_T_ERR_NOT_INITIALIZED);
    assert(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided) == MPI_SUCCESS);
    list();
    MPI_Init(&argc, &argv);
    list();
    if (argc > 1) try_own();
    assert(MPI_T_finalize() == MPI_SUCCESS);
    /* MPICH 5 holds MPI_T open itself, and a careless tool may count on that. */
    if (argc > 1) assert(MPI_T_cvar_get_num(&provided) == MPI_SUCCESS);
    return MPI_Finalize();
}
