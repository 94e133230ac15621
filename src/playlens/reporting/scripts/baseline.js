// A finding beside its baseline: on its card, and on a wide screen in the large player.
import { byId } from "#page";

const WIDE = "(min-width: 951px)"; // from which the player stands beside the cards

function activate(compared) {
  const wipe = compared.querySelector("[type=range]");
  const clip = compared.querySelector("video");
  wipe.hidden = false;
  wipe.addEventListener("input", () => wipe.parentElement.style.setProperty("--wipe", `${wipe.value}%`));
  compared.addEventListener("change", () => {
    // Pausing before it has loaded rejects the promise, which is no error.
    if (compared.elements.view.value === "clip") clip.play().catch(() => {});
    else clip.pause();
  });
  // The clip has controls of its own, so the finding's card must not act on the click too.
  clip.addEventListener("click", (event) => event.stopPropagation());
}

export class LargeComparison {
  #small = null;

  constructor(player) {
    this.player = player;
    for (const compared of document.querySelectorAll(".compared")) {
      activate(compared);
      compared.addEventListener("change", () => matchMedia(WIDE).matches && this.#open(compared));
      compared.addEventListener("click", (event) => {
        if (!matchMedia(WIDE).matches) return;
        if (event.target.closest("a")) event.preventDefault();
        if (!event.target.closest("label, input")) this.#open(compared);
      });
    }
    byId("compare").addEventListener("click", () => this.toggle());
    player.addEventListener("play", () => this.close());
  }

  follow(card) {
    this.#small = card.querySelector(".compared");
    byId("compare").hidden = !this.#small;
    if (this.#small && !byId("large").hidden) this.#open(this.#small);
    else this.close();
  }

  toggle() {
    if (this.#small && byId("large").hidden) this.#open(this.#small);
    else this.close();
  }

  close() { this.#show(); }

  #open(small) {
    const large = small.cloneNode(true);
    this.player.pause();
    activate(large);
    this.#show(large);
    large.elements.view.value = small.elements.view.value;
    large.dispatchEvent(new Event("change"));
  }

  #show(...content) {
    byId("large").replaceChildren(...content);
    byId("large").hidden = !content.length;
    byId("compare").setAttribute("aria-pressed", content.length > 0);
  }
}
