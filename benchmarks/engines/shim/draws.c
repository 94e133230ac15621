/* The game's draw calls: dropped on ticks that nobody sees, surveyed, or handed to a fault. */
#include "shim.h"

static Draw draw;
static const Entry *faulty;
static int saved, any_solid;
static GLint unit, client_unit;

/* ---- The survey: each draw writes its texture's slot to the stencil buffer. ---- */

enum { BACKDROP, SOLID, OVERLAY };
static struct { GLuint texture; int layer; } slots[256];
static int n_slots;

static void mark(const Draw *d) {
    int layer = d->hud ? OVERLAY : d->solid ? SOLID : BACKDROP, s = 1;
    if (layer == BACKDROP && any_solid) return; /* a glow or a decal, which hides nothing */
    if (glIsEnabled(GL_BLEND) && gl_int(GL_BLEND_SRC) == GL_DST_COLOR) return; /* so does a lightmap */
    while (s <= n_slots && (slots[s].texture != d->texture || slots[s].layer != layer)) s++;
    if (s > 255) s = 0;
    else if (s > n_slots) n_slots = s, slots[s].texture = d->texture, slots[s].layer = layer;
    glEnable(GL_STENCIL_TEST);
    glStencilMask(255);
    glStencilFunc(GL_ALWAYS, s, 255);
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
    /* Clear texels cover nothing, and leaving them out changes no pixel. */
    if (!d->solid && glIsEnabled(GL_BLEND) && !glIsEnabled(GL_ALPHA_TEST) &&
        gl_int(GL_BLEND_SRC) == GL_SRC_ALPHA && gl_int(GL_BLEND_DST) == GL_ONE_MINUS_SRC_ALPHA)
        glEnable(GL_ALPHA_TEST), glAlphaFunc(GL_GREATER, 0);
}

/* "texture layer pixels" for each slot, in the order of drawing. */
void write_survey(FILE *survey) {
    static unsigned char stencil[W * H];
    long pixels[256] = {0};
    glReadPixels(0, 0, W, H, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, stencil);
    for (int i = 0; i < W * H; i++) pixels[stencil[i]]++;
    for (int s = 1; s <= n_slots; s++)
        fprintf(survey, "%u %d %ld ", slots[s].texture, slots[s].layer, pixels[s]);
}

/* ---- Clearing. ---- */

static void clear(GLbitfield mask) {
    REAL(glClear);
    for (int i = 0; i < n_active; i++) mask &= ~active[i].fault->keep;
    real(mask);
}

static int off_screen(void) { return gl_int(GL_DRAW_FRAMEBUFFER_BINDING); }

void glClear(GLbitfield mask) {
    if (drawing || off_screen()) clear(mask & ~GL_STENCIL_BUFFER_BIT);
}

/* Also for games that never clear: no picture may depend on which ticks were drawn before it. */
void begin_picture(void) {
    n_slots = any_solid = 0;
    glPushAttrib(GL_STENCIL_BUFFER_BIT | GL_SCISSOR_BIT | GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glDisable(GL_SCISSOR_TEST);
    glStencilMask(255);
    glDepthMask(GL_TRUE);
    glClearStencil(0);
    glClearColor(0, 0, 0, 1);
    clear(GL_STENCIL_BUFFER_BIT | GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glPopAttrib();
}

/* ---- Drawing. ---- */

static int is_hud(void) {
    static int flat = -1;
    if (flat < 0) flat = setting("SHIM_FLAT");
    GLfloat projection[16];
    GLint view[4];
    glGetFloatv(GL_PROJECTION_MATRIX, projection);
    glGetIntegerv(GL_VIEWPORT, view);
    return !flat && (projection[11] == 0 || view[2] < W / 2);
}

static int is_target(const Entry *e) {
    if (!(e->fault->layers & (draw.hud ? HUD : SCENE))) return 0;
    for (int i = 0; i < e->n_targets; i++)
        if (e->targets[i] == draw.texture) return 1;
    return !e->n_targets;
}

/* What goes into a display list is kept for later ticks, so it is never dropped. */
static int listing;

void glNewList(GLuint list, GLenum mode) {
    REAL(glNewList);
    listing = 1;
    real(list, mode);
}

void glEndList(void) {
    REAL(glEndList);
    listing = 0;
    real();
}

static void begin_draw(Draw call) {
    draw = call;
    draw.skip = !drawing && !listing;
    faulty = NULL, saved = 0;
    if (listing || !(n_active || surveying) || off_screen()) return;

    unit = gl_int(GL_ACTIVE_TEXTURE);
    client_unit = gl_int(GL_CLIENT_ACTIVE_TEXTURE);
    glActiveTexture(GL_TEXTURE0);
    draw.frame = frame;
    draw.hud = is_hud();
    draw.texture = glIsEnabled(GL_TEXTURE_2D) ? gl_int(GL_TEXTURE_BINDING_2D) : 0;
    draw.solid = glIsEnabled(GL_DEPTH_TEST) && gl_int(GL_DEPTH_WRITEMASK);
    for (int i = 0; i < n_active && !faulty; i++)
        if (is_target(&active[i])) faulty = &active[i];
    glActiveTexture(unit);
    if (!(saved = faulty || surveying)) return;

    glPushAttrib(faulty ? GL_ALL_ATTRIB_BITS : GL_STENCIL_BUFFER_BIT | GL_COLOR_BUFFER_BIT);
    if (surveying) mark(&draw);
    any_solid |= draw.solid && !draw.hud;
    if (!faulty) return;
    glActiveTexture(GL_TEXTURE0);
    draw.amount = faulty->amount;
    if (faulty->fault->before) faulty->fault->before(&draw);
}

static void end_draw(void) {
    if (faulty && faulty->fault->after) faulty->fault->after(&draw);
    if (saved) glPopAttrib(), glActiveTexture(unit), glClientActiveTexture(client_unit);
}

/* Passes a call on to OpenGL. */
void issue(const Draw *d) {
    if (d->type) {
        REAL(glDrawElements);
        real(d->mode, d->count, d->type, d->indices);
    } else {
        REAL(glDrawArrays);
        real(d->mode, d->first, d->count);
    }
}

static void draw_array(Draw call) {
    begin_draw(call);
    if (!draw.skip) issue(&draw);
    end_draw();
}

void glDrawElements(GLenum mode, GLsizei count, GLenum type, const void *indices) {
    draw_array((Draw){.mode = mode, .count = count, .type = type, .indices = indices});
}

void glDrawRangeElements(GLenum mode, GLuint low, GLuint high, GLsizei count, GLenum type, const void *indices) {
    glDrawElements(mode, count, type, indices);
}

void glDrawArrays(GLenum mode, GLint first, GLsizei count) {
    draw_array((Draw){.mode = mode, .first = first, .count = count});
}

/* Mesa ignores vertices that come outside glBegin and glEnd. */
void glBegin(GLenum mode) {
    REAL(glBegin);
    begin_draw((Draw){.mode = mode});
    if (!draw.skip) real(mode);
}

void glEnd(void) {
    REAL(glEnd);
    if (!draw.skip) real();
    end_draw();
}

/* ---- Games that look their functions up get ours too. ---- */

static void *hook(const char *name) {
#define HOOK(f) if (!strcmp(name, #f)) return f
    HOOK(glDrawElements); HOOK(glDrawRangeElements); HOOK(glDrawArrays);
    HOOK(glBegin); HOOK(glEnd); HOOK(glClear);
    return NULL;
}

void *SDL_GL_GetProcAddress(const char *name) {
    REAL(SDL_GL_GetProcAddress);
    return hook(name) ?: real(name);
}

void *glXGetProcAddressARB(const char *name) {
    REAL(glXGetProcAddressARB);
    return hook(name) ?: real(name);
}
