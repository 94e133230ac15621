// A list of cards that can be filtered, sorted and decided on. The current one is always in view.
import { say } from "#page";

const IN_VIEW = 0.6; // the share of a card that must show for a key to mean that card

export class Cards {
  current = null;
  #replaced = [];

  // `handlers` has places(card), which gives its { decisions, finding }; changed(), select(card), and
  // one for each other action; beside a video, also isPlaying(card). `form` may be null.
  constructor(list, cards, form, handlers) {
    Object.assign(this, { list, cards, form, handlers, shown: cards });
    const cardOf = (event) => event.target.closest("article");
    list.addEventListener("click", (event) => cardOf(event) && this.#click(cardOf(event), event));
    list.addEventListener("focusin", (event) => cardOf(event) && this.#mark(cardOf(event)));
    document.addEventListener("scroll", () => this.#followScrolling(), { capture: true, passive: true });
    form?.addEventListener("submit", (event) => event.preventDefault());
    for (const event of ["click", "keydown"]) document.addEventListener(event, ({ target }) => target.closest?.("a") && this.#remember());
    window.addEventListener("hashchange", () => this.showLinked());
  }

  get keys() {
    return {
      n: () => this.#step(1),
      p: () => this.#step(-1),
      c: () => this.#decideInView("confirmed"),
      d: () => this.#decideInView("dismissed"),
      u: () => this.undo(),
    };
  }

  select(card) {
    if (!card) return;
    if (card.hidden) this.#clearFilters();
    this.bringUp(card);
    if (this.list.getBoundingClientRect().top < innerHeight / 2) card.scrollIntoView({ block: "nearest" });
    if (this.list.contains(document.activeElement)) card.focus({ preventScroll: true });
    this.handlers.select(card);
  }

  // Scrolls the list alone, so that a video above it stays in view.
  bringUp(card) {
    const { list } = this;
    this.#mark(card);
    const lowest = card.offsetTop + card.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(card.offsetTop, Math.max(list.scrollTop, lowest));
  }

  // As it was before a link was followed, or else at the card that the address names.
  restore(arrange) {
    const { filters = {}, card, scroll } = history.state ?? {};
    for (const [name, value] of Object.entries(filters)) this.form.elements[name].value = value;
    if (this.form) arrange();
    const current = this.shown.find(({ id }) => id === card);
    if (!current) return this.showLinked();
    scrollTo(0, scroll);
    return this.select(current);
  }

  #remember() {
    const filters = Object.fromEntries(this.form ? new FormData(this.form) : []);
    history.replaceState({ filters, card: this.current?.id, scroll: scrollY }, "");
  }

  undo() {
    for (const { decisions, finding, verdict } of this.#replaced.pop() ?? []) decisions.decide(finding, verdict);
    this.handlers.changed();
  }

  showLinked() {
    const card = this.cards.find(({ id }) => `#${id}` === decodeURIComponent(document.location.hash));
    this.select(card);
    return card;
  }

  #verdicts(card) {
    return this.handlers.places(card).map((place) => ({ ...place, verdict: place.decisions.verdict(place.finding) }));
  }

  // A card is decided when all its findings agree.
  showDecisions() {
    for (const card of this.cards) {
      const verdicts = this.#verdicts(card).map(({ verdict }) => verdict);
      const own = new Set(verdicts);
      const counts = ["confirmed", "dismissed", undefined].map((one) => [verdicts.filter((v) => v === one).length, one ?? "open"]);
      card.querySelector(".tally").value = own.size > 1 ? counts.filter(([count]) => count).map((pair) => pair.join(" ")).join(", ") : "";
      card.dataset.decision = (own.size === 1 && [...own][0]) || "undecided";
      for (const button of card.querySelectorAll("[aria-pressed]")) {
        const pressed = own.has(button.dataset.action) && (own.size === 1 || "mixed");
        button.setAttribute("aria-pressed", pressed);
      }
    }
  }

  // By the form's state and kind, and by `fits(card)`; in the order of `compare`.
  arrange(fits, compare) {
    const { state, kind, shown } = this.form.elements;
    const isWanted = (card) => ["", card.dataset.state, card.dataset.decision].includes(state.value)
      && ["", card.dataset.kind].includes(kind.value) && fits(card);
    const ordered = this.cards.toSorted(compare);
    for (const card of ordered) card.hidden = !isWanted(card);
    if (ordered.some((card, index) => this.list.children[index] !== card)) this.list.append(...ordered);
    this.shown = ordered.filter((card) => !card.hidden);
    shown.value = `${this.shown.length} of ${this.cards.length}`;
    this.list.scrollTop = 0;
    this.#mark(this.shown[0] ?? null);
    if (this.current) this.handlers.select(this.current);
  }

  #clearFilters() {
    this.form.reset();
    this.form.dispatchEvent(new Event("input"));
  }

  #mark(card) {
    this.current?.classList.remove("current");
    this.current = card;
    card?.classList.add("current");
  }

  #click(card, event) {
    const action = event.target.closest("[data-action]")?.dataset.action;
    this.#mark(card);
    this.handlers.select(card);
    if (action === "confirmed" || action === "dismissed") this.#toggle(card, action);
    else if (action) {
      event.preventDefault();
      this.handlers[action](card, event.target);
    }
  }

  #toggle(card, verdict) {
    const before = this.#verdicts(card);
    const given = card.dataset.decision === verdict ? undefined : verdict;
    this.#replaced.push(before);
    for (const { decisions, finding } of before) decisions.decide(finding, given);
    this.handlers.changed();
    const lost = before.filter((place) => place.verdict && place.verdict !== verdict).length;
    if (lost && before.length > 1) say(`That replaced ${lost} earlier decision${lost > 1 ? "s" : ""}.`, () => this.undo());
  }

  #step(by) {
    this.#followScrolling();
    this.select(this.shown[this.shown.indexOf(this.current) + by] ?? this.current);
  }

  #decideInView(verdict) {
    this.#followScrolling();
    if (!this.current) return;
    if (this.#showing(this.current) > 0 || this.handlers.isPlaying?.(this.current)) this.#toggle(this.current, verdict);
    else this.current.scrollIntoView({ block: "nearest" }); // never decide on what can't be seen
  }

  #showing(card) {
    const [own, list] = [card, this.list].map((element) => element.getBoundingClientRect());
    const [top, bottom] = [Math.max(list.top, 0), Math.min(list.bottom, innerHeight)];
    return (Math.min(own.bottom, bottom) - Math.max(own.top, top)) / Math.min(own.height, innerHeight);
  }

  #followScrolling() {
    if (this.current && this.#showing(this.current) >= IN_VIEW) return;
    const card = this.shown.find((one) => this.#showing(one) >= IN_VIEW);
    if (!card) return;
    this.#mark(card);
    this.handlers.select(card);
  }
}
