/* An LD_PRELOAD recorder for games that use fixed-function OpenGL under SDL2 or SFML.
 * rig.py sets the SHIM_* variables and writes the files that it reads. */
#define _GNU_SOURCE
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(f) static __typeof__(f) *real; if (!real) real = dlsym(RTLD_NEXT, #f)
/* The game must not see these names, nor put its own in their place. */
#define SHARED __attribute__((visibility("hidden")))

enum { W = 640, H = 360, MOST_TARGETS = 64, MOST_FAULTS = 8 };
enum { SCENE = 1, HUD = 2 };

/* What a fault needs to know about the draw call it is applied to. */
typedef struct {
    int frame;
    float amount;        /* its meaning is the fault's */
    int hud, solid;      /* part of the overlay; writes depth */
    GLuint texture;      /* on unit 0, or 0 */
    GLenum mode;
    GLint first;
    GLsizei count;       /* 0 for glBegin */
    GLenum type;         /* 0 unless glDrawElements */
    const void *indices;
    int skip;            /* set it to drop the draw */
} Draw;

/* Enables, texture bindings and the like are restored after each draw; `after` undoes the rest. */
typedef struct {
    const char *name;
    int layers;
    void (*before)(Draw *), (*after)(Draw *);
    GLbitfield keep;                          /* buffers that are not cleared during the fault */
    int (*fresh_rows)(int frame);             /* from the bottom; the others show the last frame */
} Fault;

/* A fault as it was asked for. With no targets it applies to every texture. */
typedef struct {
    int n_targets;
    const Fault *fault;
    float amount;
    GLuint targets[MOST_TARGETS];
} Entry;

/* frames.c: the state of the tick that the game is drawing. */
SHARED extern int tick, frame, drawing, surveying;
SHARED extern Entry active[MOST_FAULTS]; /* a draw gets the first that is aimed at it */
SHARED extern int n_active;
SHARED void add_fault(const Fault *);
SHARED FILE *open_file(const char *name, const char *mode);

SHARED void step_clock(void);                  /* clock.c */
SHARED void begin_picture(void);               /* draws.c */
SHARED void write_survey(FILE *);
SHARED void issue(const Draw *);
SHARED void make_placeholders(void);           /* faults.c */

#define FAULT(kind, ...) \
    __attribute__((constructor)) static void add_##kind(void) { \
        static const Fault f = {.name = #kind, __VA_ARGS__}; \
        add_fault(&f); \
    }

static inline long setting(const char *name) {
    const char *value = getenv(name);
    return value ? atol(value) : 0;
}

static inline uint32_t mix(uint32_t a, uint32_t b) {
    a = (a ^ b * 0x9e3779b1u) * 0x85ebca6bu;
    a = (a ^ a >> 15) * 0xc2b2ae35u;
    return a ^ a >> 16;
}

static inline GLint gl_int(GLenum name) {
    GLint v[4] = {0};
    glGetIntegerv(name, v);
    return v[0];
}
