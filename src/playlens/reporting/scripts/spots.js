// Dragging a box on a taught picture gives the option of `teach` that marks it.

const share = (value) => Math.min(1, Math.max(0, value));

function pointIn(shot, event) {
  const { left, top, width, height } = shot.getBoundingClientRect();
  return [share((event.clientX - left) / width), share((event.clientY - top) / height)];
}

function mark(section, from, to) {
  const [x, y] = from.map((side, axis) => Math.min(side, to[axis]));
  const [width, height] = from.map((side, axis) => Math.abs(side - to[axis]));
  for (const box of section.querySelectorAll(".marked")) {
    for (const [name, value] of Object.entries({ x, y, width, height })) {
      box.setAttribute(name, value);
    }
  }
  const sides = [x, y, x + width, y + height].map((side) => side.toFixed(2));
  const option = `${section.dataset.mode}=${sides}`.replaceAll("'", "'\\''");
  section.querySelector("code").textContent = `--spot '${option}'`;
}

for (const shot of document.querySelectorAll(".shot")) {
  let from;
  shot.addEventListener("pointerdown", (event) => {
    from = pointIn(shot, event);
    shot.setPointerCapture(event.pointerId);
  });
  shot.addEventListener("pointermove", (event) => {
    if (shot.hasPointerCapture(event.pointerId)) {
      mark(shot.closest("section"), from, pointIn(shot, event));
    }
  });
}
