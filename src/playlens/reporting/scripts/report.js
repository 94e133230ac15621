// One recording's page.
import { LargeComparison } from "#baseline";
import { bugReport, linksOf } from "#bug-report";
import { Cards } from "#cards";
import { CorrectionForm } from "#corrections";
import { Decisions } from "#decisions";
import { byId, copy, data, keepReview, onKeys, shareable, store } from "#page";
import { reviewOf } from "#review-file";
import { overlap, parseTime } from "#times";
import { Viewer } from "#viewer";

const { recording } = data;
const decisions = new Decisions(store, recording);
const elements = [...document.querySelectorAll(".finding")];
const findingOf = new Map(elements.map((card, index) => [card, recording.findings[index]]));
const filters = byId("filters");
const viewer = new Viewer(data, { pick, moved: followVideo });
let selected = null;
const large = new LargeComparison(viewer.player);

const cards = new Cards(document.querySelector(".findings"), elements, filters, {
  select(card) {
    const finding = findingOf.get(card);
    if (card !== selected || viewer.player.paused) viewer.seek(finding.peak, finding);
    if (card !== selected) large.follow(card);
    selected = card;
  },
  places: (card) => [{ decisions, finding: findingOf.get(card) }],
  changed: () => refresh(),
  isPlaying: (card) => isOnScreen(card) && byId("stage").getBoundingClientRect().bottom > 0,
  copy: (card) => copy(describe(card)),
  play: toggleClip,
});

const refresh = keepReview({
  allDecisions: [decisions],
  review: () => reviewOf(decisions),
  fileName: `${recording.source.split(/[\\/]/).pop().replace(/\.[^.]*$/, "")}.review.json`,
  show() {
    cards.showDecisions();
    correction?.show();
    const dismissed = new Set(recording.findings.filter((finding) => decisions.verdict(finding) === "dismissed"));
    Object.assign(viewer.timeline, { dismissed, corrections: decisions.corrections }).draw();
  },
});
const correction = byId("correction") && new CorrectionForm(byId("correction"), byId("corrections"), data, decisions, refresh);

function isOnScreen(card) {
  const { start, end } = findingOf.get(card);
  return start <= viewer.timeline.time && viewer.timeline.time <= end;
}

// When the video reaches another finding, the keys mean that one.
function followVideo() {
  const card = cards.shown.find(isOnScreen);
  if (card && !(cards.current && isOnScreen(cards.current))) cards.bringUp((selected = card));
}

function pick(time, mode) {
  large.close();
  correction?.pick(time, mode);
  // Over hours, a finding is narrower than a pixel.
  const reach = (4 * viewer.timeline.span) / viewer.timeline.width;
  const away = (card) => Math.max(findingOf.get(card).start - time, time - findingOf.get(card).end, 0);
  const [nearest] = elements.filter((card) => mode === undefined && away(card) <= reach).toSorted((a, b) => away(a) - away(b));
  cards.select(nearest);
  if (!nearest || !away(nearest)) viewer.seek(time);
}

function describe(card) {
  const finding = findingOf.get(card);
  const modes = new Set(data.modes.filter((span) => overlap(span, finding) > 0).map((span) => span.mode));
  const files = linksOf(data.evidence[elements.indexOf(card)], `#${card.id}`, (address) => shareable(address, ".."));
  return bugReport({ recording, finding, modes: [...modes], files });
}

function toggleClip(card) {
  const link = card.querySelector("[data-action=play]");
  const [still, playing] = link.children;
  still.hidden = !playing;
  if (playing) playing.remove();
  else link.append(Object.assign(document.createElement("video"), { src: link.href, muted: viewer.player.muted, loop: true, autoplay: true, playsInline: true }));
}

function arrange() {
  const [from, to] = [filters.elements.from, filters.elements.to].map((field) => {
    const time = parseTime(field.value);
    field.setAttribute("aria-invalid", field.value.trim() !== "" && Number.isNaN(time));
    return time; // no comparison holds for NaN, so an empty field leaves nothing out
  });
  const byTime = filters.elements.order.value === "time";
  cards.arrange(
    (card) => !(findingOf.get(card).end < from || findingOf.get(card).start > to),
    (one, other) => (byTime ? findingOf.get(one).start - findingOf.get(other).start : 0),
  );
}

onKeys({ ...cards.keys, ...viewer.keys, b: () => large.toggle() });
for (const [id, key] of [["zoom-in", "+"], ["zoom-out", "-"], ["zoom-fit", 0]]) byId(id).addEventListener("click", viewer.keys[key]);
for (const button of document.querySelectorAll("[data-seek]")) {
  button.addEventListener("click", () => {
    viewer.seek(Number(button.dataset.seek));
    window.scrollTo(0, 0);
  });
}
filters?.addEventListener("input", arrange);
refresh();
cards.restore(arrange);
