/* Reads that are one inline load, for hot loops. cvarkit.h includes this file.
 *
 *     const cvarkit_cell *cell = cvarkit_cell_of(cvarkit_find("POOL_THREADS"));
 *     while (working) use(cvarkit_load_int(cell));
 *
 * They check nothing: use the function of the variable's type, and a cell that is not NULL. */
#ifndef CVARKIT_LOAD_H
#define CVARKIT_LOAD_H

#include "cvarkit.h"

#ifdef __GNUC__

/* The word of an unset variable. Only a 64-bit integer can also have it for a value. */
#define CVARKIT_UNSET_WORD UINT64_C(0x7FF8C0DE00000001)

/* An unsigned integer, a size, or the position of an enum's label. */
static inline uint64_t cvarkit_load_uint(const cvarkit_cell *cell) {
    return __atomic_load_n(&cell->word, __ATOMIC_ACQUIRE);
}

static inline int64_t cvarkit_load_int(const cvarkit_cell *cell) {
    return (int64_t)cvarkit_load_uint(cell);
}

static inline bool cvarkit_load_bool(const cvarkit_cell *cell) {
    return cvarkit_load_uint(cell) == 1;
}

static inline double cvarkit_word_as_double(uint64_t word) {
    double value;
    __builtin_memcpy(&value, &word, sizeof value);
    return value;
}

/* NaN if it is unset. */
static inline double cvarkit_load_double(const cvarkit_cell *cell) {
    return cvarkit_word_as_double(cvarkit_load_uint(cell));
}

/* A mask's bits, with bit 0 for its first label; 0 if it is unset. */
static inline uint64_t cvarkit_load_mask(const cvarkit_cell *cell) {
    return __atomic_load_n(&cell->mask_bits, __ATOMIC_ACQUIRE);
}

/* For an optional bool, number or enum: false if it is unset, and else its word. Cast that to the
 * integer type, or pass it to cvarkit_word_as_double. */
static inline bool cvarkit_load_optional(const cvarkit_cell *cell, uint64_t *word) {
    *word = cvarkit_load_uint(cell);
    if (*word != CVARKIT_UNSET_WORD) return true;
    if (__builtin_expect(!__atomic_load_n(&cell->unset_is_a_number, __ATOMIC_ACQUIRE), 1)) return false;
    /* The flag is stored first, so it may belong to a write whose word is still on its way. */
    *word = cvarkit_load_uint(cell);
    return *word != CVARKIT_UNSET_WORD || __atomic_load_n(&cell->unset_is_a_number, __ATOMIC_ACQUIRE);
}

#endif
#endif
