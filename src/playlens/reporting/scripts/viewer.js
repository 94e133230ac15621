// The video and its timeline. It plays the recording if that is the one analysed, else the preview.
import { examine, seekable } from "#original";
import { byId } from "#page";
import { Timeline } from "#timeline";
import { clock } from "#times";

const NOTICES = {
  replaced: "has been replaced since it was analysed.",
  unsure: "may have been replaced since it was analysed: this browser can't confirm that it is the same file.",
  unchecked: "is not played, as this browser can't check that it is unchanged; playlens open can.",
  unseekable: "is not played, as this server can't seek in it; playlens open can.",
};

// Between the two boxes of its track that are around that time.
export function regionAt({ track, region }, time) {
  if (!track?.length) return region;
  const before = track.findLast(([when]) => when <= time) ?? track[0];
  const after = track.find(([when]) => when > time) ?? before;
  const share = after[0] > before[0] ? (time - before[0]) / (after[0] - before[0]) : 0;
  return before.slice(1).map((side, n) => side + share * (after[n + 1] - side));
}

export class Viewer {
  #video = null;

  // `pick(time, mode)` is told of a click on the timeline, and `moved()` of each new time.
  constructor(data, { pick, moved }) {
    Object.assign(this, { data, moved });
    this.player = byId("player");
    this.timeline = new Timeline(byId("timeline"), data, { hover: (time, x) => this.#hover(time, x), pick });
    const { player } = this;
    player.addEventListener("error", () => this.#play(this.#video === data.preview ? null : data.preview));
    player.addEventListener("loadedmetadata", () => this.seek(this.timeline.time));
    player.addEventListener("timeupdate", () => player.readyState && this.#show(player.currentTime + this.#video.start));
    for (const event of ["play", "pause", "emptied"]) player.addEventListener(event, () => (byId("play").textContent = player.paused ? "Play" : "Pause"));
    // The browser's own controls would lie over the game's HUD.
    for (const own of [player, byId("play")]) own.addEventListener("click", () => this.#toggle());
    byId("sound").addEventListener("click", () => byId("sound").setAttribute("aria-pressed", !(player.muted = !player.muted)));
    byId("full").addEventListener("click", () => byId("stage").requestFullscreen?.());
    new ResizeObserver(() => this.#markRegion()).observe(player);
    this.#choose();
  }

  get keys() {
    const { timeline } = this;
    return {
      arrowleft: (event) => this.seek(timeline.time - (event.shiftKey ? 10 : 1)),
      arrowright: (event) => this.seek(timeline.time + (event.shiftKey ? 10 : 1)),
      " ": () => this.#toggle(),
      "+": () => timeline.zoom(2),
      "=": () => timeline.zoom(2),
      "-": () => timeline.zoom(0.5),
      0: () => timeline.fit(),
    };
  }

  // With a `finding`, its region is the one that is marked where several overlap.
  seek(time, finding = this.finding) {
    this.finding = finding;
    const within = Math.min(Math.max(time, this.data.start), this.data.duration);
    // A result's times are rounded, and just before a frame the one before it shows.
    if (this.#video && this.player.readyState) this.player.currentTime = within - this.#video.start + 0.001;
    this.#show(within);
  }

  #toggle() {
    if (this.player.paused) this.player.play().catch(() => {}); // a seek or a pause may come first
    else this.player.pause();
  }

  async #choose() {
    const { original, preview, recording } = this.data;
    if (preview) preview.url = await seekable(preview.url) ?? preview.url;
    const state = original ? await examine(this.data) : "unplayable";
    this.#play(state === "same" ? original : preview);
    if (!NOTICES[state]) return;
    const notice = byId("replaced");
    const [words, button] = notice.children;
    words.textContent = `${recording.source} ${NOTICES[state]} The preview and the stills show what was analysed.`;
    notice.hidden = false;
    button.addEventListener("click", () => {
      button.remove();
      this.#play(original);
    });
  }

  #play(video) {
    this.#video = video;
    if (video) this.player.src = video.url;
    byId("stage").hidden = !video;
    byId("quality").textContent = video && video === this.data.preview ? "small preview" : "";
  }

  #show(time) {
    this.timeline.follow(time);
    byId("now").textContent = clock(time);
    this.#markRegion();
    this.moved();
  }

  #markRegion() {
    const { player, timeline: { time } } = this;
    const finding = [this.finding, ...this.data.recording.findings]
      .find((one) => one?.region && one.start - 0.01 <= time && time < one.end);
    const region = finding && regionAt(finding, time);
    byId("region").hidden = !region || !player.videoWidth || !this.#video;
    if (byId("region").hidden) return;
    const { area } = this.#video;
    const box = [player.clientWidth, player.clientHeight];
    const size = [player.videoWidth, player.videoHeight];
    const scale = Math.min(box[0] / size[0], box[1] / size[1]);
    const [left, top, right, bottom] = region.map((share, side) => {
      const axis = side % 2;
      const within = (share - area[axis]) / (area[axis + 2] - area[axis]);
      return box[axis] / 2 + (within - 0.5) * size[axis] * scale;
    });
    byId("region").style.cssText = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
  }

  #hover(time, x) {
    const box = byId("hover");
    const { preview } = this.data;
    box.hidden = time === null || !preview;
    if (box.hidden) return;
    const [thumbnail, label] = box.children;
    if (!thumbnail.src) thumbnail.src = preview.url;
    thumbnail.currentTime = time - preview.start;
    label.textContent = clock(time);
    const half = box.offsetWidth / 2;
    box.style.left = `${Math.max(half, Math.min(x, byId("timeline").clientWidth - half))}px`;
  }
}
