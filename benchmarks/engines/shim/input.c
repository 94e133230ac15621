/* Scripted keys take the place of all events. The file "keys" has "tick code down" on each line,
 * in the codes of the game's library. A code below 0 is a click, at -(x + W * y). */
#include "shim.h"

static uint8_t held[512]; /* by SDL's scancodes or SFML's codes */

static int next_key(int *code, int *down) {
    static FILE *keys;
    static int due = -1, due_code, due_down;
    if (!keys) keys = open_file("keys", "r");
    if (due < 0 && fscanf(keys, "%d %d %d", &due, &due_code, &due_down) != 3) due = INT32_MAX;
    if (due > tick) return 0;
    *code = due_code, *down = due_down, due = -1;
    return 1;
}

static int pointer, clicked = -9;

uint32_t SDL_GetMouseState(int *x, int *y) {
    if (x) *x = pointer % W;
    if (y) *y = pointer / W;
    return tick - clicked < 2;
}

/* With no window manager, nothing else would give the game the focus. */
uint32_t SDL_GetWindowFlags(void *window) {
    REAL(SDL_GetWindowFlags);
    enum { INPUT_FOCUS = 0x200 };
    return real(window) | INPUT_FOCUS;
}

/* The pointer moves when a click begins, and the button goes down when it ends. */
static int click(int32_t *event, int place, int begins) {
    enum { MOUSE_MOTION = 0x400, BUTTON_DOWN };
    int32_t fields[9] = {begins ? MOUSE_MOTION : BUTTON_DOWN, [4] = begins ? 0 : 0x10101, place % W, place / W,
                         place % W - pointer % W, place / W - pointer / W};
    pointer = place;
    if (!begins) clicked = tick;
    memcpy(event, fields, sizeof fields);
    return 1;
}

int SDL_GetScancodeFromKey(int code);

int SDL_PollEvent(void *event) {
    REAL(SDL_GetScancodeFromKey);
    enum { KEY_DOWN = 0x300, KEY_UP };
    struct { uint32_t type, time, window; uint8_t down, repeat, padding[2]; int32_t scancode, code; char rest[32]; } key = {0};
    int down;
    if (!event || !next_key(&key.code, &down)) return 0;
    if (key.code < 0) return click(event, -key.code, down);
    key.type = down ? KEY_DOWN : KEY_UP;
    key.scancode = real(key.code);
    key.down = held[key.scancode] = down;
    memcpy(event, &key, sizeof key);
    return 1;
}

const uint8_t *SDL_GetKeyboardState(int *count) {
    if (count) *count = sizeof held;
    return held;
}

/* sf::Window::pollEvent(sf::Event &) */
_Bool _ZN2sf6Window9pollEventERNS_5EventE(void *window, int32_t *event) {
    enum { KEY_PRESSED = 5, KEY_RELEASED };
    int down;
    if (!next_key(&event[1], &down)) return 0;
    event[0] = down ? KEY_PRESSED : KEY_RELEASED;
    event[2] = 0; /* modifiers */
    held[event[1]] = down;
    return 1;
}

/* sf::Keyboard::isKeyPressed(sf::Keyboard::Key) */
_Bool _ZN2sf8Keyboard12isKeyPressedENS0_3KeyE(int code) { return code >= 0 && held[code]; }
