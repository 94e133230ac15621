/* Draws the ticks that rig.py asks for. The others are played but not drawn, which is fast.
 *   request: "tick frame survey n_faults" on the pipe SHIM_REQUESTS,
 *            and then "kind amount n_targets target..." for each fault
 *   answer:  a line on the pipe SHIM_ANSWERS, with the survey if one was asked for (see draws.c)
 *   picture: in the file "picture", BGRA and bottom row first */
#include "shim.h"
#include <sys/mman.h>
#include <unistd.h>

int tick, frame, drawing, surveying, n_active;
Entry active[MOST_FAULTS];

static const Fault *faults[64];
static int n_faults;
static struct { int tick, frame, survey, n_faults; } request;
static FILE *requests, *answers;
static unsigned char *shown;
enum { PICTURE_BYTES = W * H * 4 };

static void die(const char *what, const char *detail) {
    fprintf(stderr, "shim: %s %s\n", what, detail);
    _exit(3);
}

FILE *open_file(const char *name, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("SHIM_FOLDER"), name);
    FILE *file = fopen(path, mode);
    if (!file) die("cannot open", path);
    return file;
}

void add_fault(const Fault *fault) { faults[n_faults++] = fault; }

static void read_fault(Entry *e) {
    char kind[64];
    if (fscanf(requests, "%63s %f %d", kind, &e->amount, &e->n_targets) != 3) die("cannot read", "a fault");
    e->fault = NULL;
    for (int i = 0; i < n_faults; i++)
        if (!strcmp(faults[i]->name, kind)) e->fault = faults[i];
    if (!e->fault) die("unknown fault", kind);
    for (int i = 0; i < e->n_targets; i++)
        if (i == MOST_TARGETS || fscanf(requests, "%u", &e->targets[i]) != 1) die("bad targets for", kind);
}

static void read_request(void) {
    if (fscanf(requests, "%d %d %d %d", &request.tick, &request.frame, &request.survey, &request.n_faults) != 4)
        _exit(0);
    if (request.tick <= tick) die("asked for", "a tick that is over");
    if (request.n_faults > MOST_FAULTS) die("asked for", "too many faults");
    for (int i = 0; i < request.n_faults; i++) read_fault(&active[i]);
}

static void answer(void) {
    static unsigned char stale[PICTURE_BYTES];
    static int torn;
    int rows = H;
    for (int i = 0; i < n_active; i++)
        if (active[i].fault->fresh_rows) rows = active[i].fault->fresh_rows(frame);
    if (torn && rows < H) memcpy(shown, stale, PICTURE_BYTES);
    glPushClientAttrib(GL_CLIENT_PIXEL_STORE_BIT);
    glPixelStorei(GL_PACK_ROW_LENGTH, 0);
    glReadPixels(0, 0, W, rows, GL_BGRA, GL_UNSIGNED_BYTE, shown);
    /* The next tear shows this frame, not this tear. */
    if ((torn = 0 < rows && rows < H)) glReadPixels(0, 0, W, H, GL_BGRA, GL_UNSIGNED_BYTE, stale);
    if (surveying) write_survey(answers);
    glPopClientAttrib();
    fputc('\n', answers);
    fflush(answers);
}

static void connect_to_rig(void) {
    requests = fdopen(setting("SHIM_REQUESTS"), "r");
    answers = fdopen(setting("SHIM_ANSWERS"), "w");
    shown = mmap(NULL, PICTURE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(open_file("picture", "r+")), 0);
    if (!requests || !answers || shown == MAP_FAILED) die("cannot reach", "the rig");
    make_placeholders();
    read_request();
}

/* In place of a buffer swap: nothing is shown, and the back buffer keeps its picture. */
static void end_tick(void) {
    step_clock();
    if (!requests) connect_to_rig();
    if (drawing) answer(), read_request();
    drawing = ++tick == request.tick;
    frame = request.frame;
    surveying = drawing && request.survey;
    n_active = drawing ? request.n_faults : 0;
    if (drawing) begin_picture();
}

void SDL_GL_SwapWindow(void *window) { end_tick(); }
void _ZN2sf6Window7displayEv(void *window) { end_tick(); } /* sf::Window::display() */

/* The survey needs a stencil buffer. */
int SDL_GL_SetAttribute(int name, int value) {
    REAL(SDL_GL_SetAttribute);
    real(name, value);
    return real(7 /* SDL_GL_STENCIL_SIZE */, 8);
}

/* Some games won't start unless the screen lists a mode of 640x480. */
typedef struct { uint32_t format; int width, height; } Mode;
int SDL_GetDisplayMode(int display, int index, Mode *mode) {
    REAL(SDL_GetDisplayMode);
    int failed = real(display, index, mode);
    if (!failed && mode->height < 480) mode->height = 480;
    return failed;
}
