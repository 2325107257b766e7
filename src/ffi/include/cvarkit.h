/* cvarkit: control variables for C and C++. See docs/c.md.
 * Every function may be called from any thread.
 * cbindgen writes this file from src/ffi/capi/mod.rs; .ci/run has the command. */

#ifndef CVARKIT_H
#define CVARKIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 What a call came to. After a failure, nothing has changed and `cvarkit_last_error` says why.
 Later releases may add failures.
 */
typedef enum cvarkit_status {
  CVARKIT_OK = 0,
  /*
   The variable is optional and holds nothing. The result was left alone.
   */
  CVARKIT_UNSET = 1,
  /*
   A null pointer, a bad handle, or text that is not UTF-8.
   */
  CVARKIT_BAD_ARGUMENT = 2,
  /*
   The variable is of another type than the call, or its value does not fit the result.
   */
  CVARKIT_WRONG_TYPE = 3,
  /*
   A value or setting does not parse, is not legal, or breaks a constraint.
   */
  CVARKIT_BAD_VALUE = 4,
  /*
   The variable is constant, read-only or frozen.
   */
  CVARKIT_NOT_WRITABLE = 5,
  /*
   Anything else, such as an unsound catalogue.
   */
  CVARKIT_FAILED = 6,
} cvarkit_status;

/*
 A handle to a variable. It stays valid for the life of the process, and needs no release.
 */
typedef struct cvarkit_var cvarkit_var;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/*
 Declares the variables of a catalogue, given as JSON, and applies the environment to them: all
 or none. Declaring the same ones again does no harm. Warnings, such as of a misspelt key, go to
 standard error.
 */
enum cvarkit_status cvarkit_declare(const char *catalog);

/*
 The variable that has this name in any spelling, or NULL.
 */
const struct cvarkit_var *cvarkit_find(const char *name);

/*
 The variable at an index counted from 0, or NULL past the last.
 */
const struct cvarkit_var *cvarkit_at(size_t index);

/*
 The variable's own name, for `cvarkit_free`; or NULL.
 */
char *cvarkit_name(const struct cvarkit_var *var);

/*
 Reads a bool.
 */
enum cvarkit_status cvarkit_get_bool(const struct cvarkit_var *var, bool *result);

/*
 Reads an integer, a size, or the number of an enum's label.
 */
enum cvarkit_status cvarkit_get_int(const struct cvarkit_var *var, int64_t *result);

/*
 Like `cvarkit_get_int`, for values up to UINT64_MAX.
 */
enum cvarkit_status cvarkit_get_uint(const struct cvarkit_var *var, uint64_t *result);

/*
 Reads a float.
 */
enum cvarkit_status cvarkit_get_double(const struct cvarkit_var *var, double *result);

/*
 Reads any variable as text, for `cvarkit_free`.
 */
enum cvarkit_status cvarkit_get_text(const struct cvarkit_var *var, char **result);

/*
 Sets a bool.
 */
enum cvarkit_status cvarkit_set_bool(const struct cvarkit_var *var, bool value);

/*
 Sets an integer, a size, or an enum by the number of its label.
 */
enum cvarkit_status cvarkit_set_int(const struct cvarkit_var *var, int64_t value);

/*
 Like `cvarkit_set_int`, for values up to UINT64_MAX.
 */
enum cvarkit_status cvarkit_set_uint(const struct cvarkit_var *var, uint64_t value);

/*
 Sets a float.
 */
enum cvarkit_status cvarkit_set_double(const struct cvarkit_var *var, double value);

/*
 Sets any variable from text. NULL unsets an optional one.
 */
enum cvarkit_status cvarkit_set_text(const struct cvarkit_var *var, const char *value);

/*
 Returns to the start-up value.
 */
enum cvarkit_status cvarkit_reset(const struct cvarkit_var *var);

/*
 Refuses all changes from now on.
 */
enum cvarkit_status cvarkit_freeze(const struct cvarkit_var *var);

/*
 Calls `changed` after each change of the variable, on a thread that wrote. It may use every
 function here, and must not throw. `release` may be NULL; it is called once the watch has ended
 and no call is running. Returns a number for `cvarkit_unwatch`, or 0.
 */
uint64_t cvarkit_watch(const struct cvarkit_var *var,
                       void (*changed)(const struct cvarkit_var *var, void *data),
                       void *data,
                       void (*release)(void *data));

/*
 Ends a watch. No further call starts, though one may still be running on another thread.
 */
enum cvarkit_status cvarkit_unwatch(uint64_t watch);

/*
 All variables as a dump, for `cvarkit_free`; or NULL.
 */
char *cvarkit_dump_json(void);

/*
 Lets the same user's `cvar --pid` read, write and watch the variables, for the rest of this run.
 Calling it again does no harm. A forked child is served only if it calls this itself.
 */
enum cvarkit_status cvarkit_serve(void);

/*
 Frees a string that this library returned. NULL is fine.
 */
void cvarkit_free(char *string);

/*
 Why this thread's last failed call failed. Never NULL, and valid until its next failure.
 */
const char *cvarkit_last_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CVARKIT_H */
