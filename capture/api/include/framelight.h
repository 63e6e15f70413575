/* Asks the Framelight frame debugger for captures from inside a program. C99 or C++; MIT or Apache-2.0.
 *
 * Copy this file into your project. There is nothing to link, but -ldl before glibc 2.34.
 * Every function may be called from any thread, also before Vulkan has started. Unless Framelight started the
 * program, or it has the variables from `framelight env`, they do nothing and return 0. On other systems than Linux,
 * and with FRAMELIGHT_OFF defined, they compile to nothing.
 */
#ifndef FRAMELIGHT_H
#define FRAMELIGHT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum framelight_condition {
    FRAMELIGHT_SLOWER_THAN_MS = 1,
    FRAMELIGHT_FASTER_THAN_MS = 2,
    /* More than this many times the median of the frames just before. */
    FRAMELIGHT_SLOWER_THAN_MEDIAN = 3
} framelight_condition;

/* Whether Framelight is there, and would save a capture. */
static inline int framelight_is_present(void);

/* Starts a capture of all that is submitted from now on: part of a frame, or many. Returns whether it started one.
 * Captures do not nest. One that is left open is saved when its device or the program ends. */
static inline int framelight_start_capture(void);

/* Ends the capture, which is saved in the background. Returns whether there was GPU work to save. */
static inline int framelight_end_capture(void);

/* Ends the capture and saves nothing. Returns whether one was open. */
static inline int framelight_discard_capture(void);

/* Whether a capture is being recorded, whoever asked for it. */
static inline int framelight_is_capturing(void);

/* Captures this many frames, from the start of the next, as the capture key does. */
static inline void framelight_capture_frames(uint32_t count);

/* Holds this much of the past for framelight_capture_past, from the next frame on. Zero stops that.
 * It costs memory and some time in every frame. */
static inline void framelight_keep_last(double seconds);

/* Saves the frames just past, up to the one under way. Returns whether any had been kept, which takes
 * framelight_keep_last or Framelight's --keep-last. */
static inline int framelight_capture_past(void);

/* Ends a frame here. From the first call on, Framelight no longer guesses where frames end.
 * Call it once before the first frame too, which ends nothing. */
static inline void framelight_mark_frame_end(void);

/* Keeps the first frame that meets a condition, with the one before it; set it again for another capture.
 * Returns whether Framelight knows the condition, and the limit is above zero. */
static inline int framelight_set_condition(framelight_condition condition, double limit);

/* Takes back the conditions that the program has set. Those of Framelight's user stay. */
static inline void framelight_clear_conditions(void);

/* Adds a note, in UTF-8, to the frame under way, which any capture of that frame shows.
 * A note from before the first Vulkan device, and outside a capture, goes in every capture. */
static inline void framelight_note(const char *text);

/* The rest is not for use. The table grows only at its end, and `size` says how far it goes. */

typedef struct framelight_table_ {
    size_t size;
    int (*is_present)(void);
    int (*start_capture)(void);
    int (*end_capture)(void);
    int (*discard_capture)(void);
    int (*is_capturing)(void);
    void (*capture_frames)(uint32_t count);
    void (*keep_last)(double seconds);
    int (*capture_past)(void);
    void (*mark_frame_end)(void);
    int (*set_condition)(int condition, double limit);
    void (*clear_conditions)(void);
    void (*note)(const char *text, size_t length);
} framelight_table_;

#if defined(__linux__) && defined(__GNUC__) && !defined(FRAMELIGHT_OFF)
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* Threads that come here together find the same table. */
static inline const framelight_table_ *framelight_find_(void) {
    static const framelight_table_ *found;
    static int has_looked;
    if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
        const char *path = getenv("FRAMELIGHT_LIBRARY");
        /* A setuid program must not load what its caller names. */
        void *library = path && *path && !getauxval(AT_SECURE) ? dlopen(path, RTLD_NOW) : NULL;
        void *symbol = library ? dlsym(library, "framelight_api_table") : NULL;
        if (symbol) {
            const framelight_table_ *(*entry)(void);
            memcpy(&entry, &symbol, sizeof entry);
            __atomic_store_n(&found, entry(), __ATOMIC_RELAXED);
        }
        __atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&found, __ATOMIC_RELAXED);
}
#else
static inline const framelight_table_ *framelight_find_(void) { return NULL; }
#endif

static inline int framelight_is_present(void) {
    const framelight_table_ *table = framelight_find_();
    return table && table->is_present();
}

static inline int framelight_start_capture(void) {
    const framelight_table_ *table = framelight_find_();
    return table && table->start_capture();
}

static inline int framelight_end_capture(void) {
    const framelight_table_ *table = framelight_find_();
    return table && table->end_capture();
}

static inline int framelight_discard_capture(void) {
    const framelight_table_ *table = framelight_find_();
    return table && table->discard_capture();
}

static inline int framelight_is_capturing(void) {
    const framelight_table_ *table = framelight_find_();
    return table && table->is_capturing();
}

static inline void framelight_capture_frames(uint32_t count) {
    const framelight_table_ *table = framelight_find_();
    if (table) table->capture_frames(count);
}

static inline void framelight_keep_last(double seconds) {
    const framelight_table_ *table = framelight_find_();
    if (table) table->keep_last(seconds);
}

static inline int framelight_capture_past(void) {
    const framelight_table_ *table = framelight_find_();
    return table && table->capture_past();
}

static inline void framelight_mark_frame_end(void) {
    const framelight_table_ *table = framelight_find_();
    if (table) table->mark_frame_end();
}

static inline int framelight_set_condition(framelight_condition condition, double limit) {
    const framelight_table_ *table = framelight_find_();
    return table && table->set_condition(condition, limit);
}

static inline void framelight_clear_conditions(void) {
    const framelight_table_ *table = framelight_find_();
    if (table) table->clear_conditions();
}

static inline void framelight_note(const char *text) {
    const framelight_table_ *table = framelight_find_();
    if (table && text) table->note(text, strlen(text));
}

#endif
