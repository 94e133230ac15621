// A place's roads while it is pointed at, and its visits one after the other once it is clicked.
import { clock } from "#times";

const sessions = JSON.parse(document.getElementById("data").textContent);
const panel = document.getElementById("visits");
const video = panel?.querySelector("video");
let chosen, playing;

function highlight(place) {
  for (const road of document.querySelectorAll(".road")) {
    road.classList.toggle("lit", road.dataset.ends.split(" ").includes(place));
  }
}

function play(button, session, start, end) {
  panel.querySelector("[aria-pressed]")?.removeAttribute("aria-pressed");
  button.setAttribute("aria-pressed", "true");
  playing = { button, end: end - session.start };
  video.src = `${session.video}#t=${start - session.start}`;
  video.play().catch(() => {}); // the next click may come first
}

function playNext() {
  const next = playing?.button.parentElement.nextElementSibling?.firstElementChild;
  playing = undefined;
  if (next) next.click();
  else video.pause();
}

function show(place) {
  const items = sessions.flatMap((session) =>
    session.visits.filter((visit) => `${visit[2]}` === place).map(([start, end]) => {
      const [item, button] = ["li", "button"].map((tag) => document.createElement(tag));
      button.textContent = `${clock(start)} – ${clock(end)} · ${session.source}`;
      button.addEventListener("click", () => play(button, session, start, end));
      item.append(button);
      return item;
    }));
  panel.querySelector("h2").textContent = `Place ${place}`;
  panel.querySelector("ul").replaceChildren(...items);
  panel.hidden = false;
  highlight((chosen = place));
  items[0].firstElementChild.click();
}

function close() {
  panel.hidden = true;
  video.pause();
  highlight((chosen = undefined));
}

for (const element of document.querySelectorAll("[data-place]")) {
  element.addEventListener("pointerenter", () => highlight(element.dataset.place));
  element.addEventListener("pointerleave", () => highlight(chosen));
  element.addEventListener("click", (event) => {
    event.preventDefault();
    show(element.dataset.place);
  });
}
video?.addEventListener("timeupdate", () => video.currentTime >= playing?.end && playNext());
video?.addEventListener("ended", playNext);
panel?.querySelector("button").addEventListener("click", close);
document.addEventListener("keydown", ({ key }) => key === "Escape" && panel && close());
