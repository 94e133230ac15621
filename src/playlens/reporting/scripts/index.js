// The page of a whole run.
import { bugReport, linksOf } from "#bug-report";
import { Cards } from "#cards";
import { Decisions } from "#decisions";
import { byId, copy, data, keepReview, onKeys, shareable, store } from "#page";
import { nightReviewOf } from "#review-file";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const holds = (text, field) => text.toLowerCase().includes(field.value.trim().toLowerCase());

function showFaults(filters) {
  const allDecisions = data.recordings.map((recording) => new Decisions(store, recording));
  const elements = [...document.querySelectorAll(".fault")];
  const members = new Map(elements.map((card, group) => [card, data.groups[group].map(([number, index, link, files]) => {
    const decisions = allDecisions[number];
    const { recording } = decisions;
    return { decisions, recording, finding: recording.findings[index], link, files, name: `${number}-${index}` };
  })]));
  const splits = new Map(); // a finding's own card, by its place
  const placesOf = new Map();

  const cards = new Cards(document.querySelector(".faults"), elements, filters, {
    places: (card) => placesOf.get(card),
    changed: () => refresh(),
    select() {},
    split(card, button) {
      const { decisions, finding } = placesOf.get(card).find(({ name }) => name === button.parentNode.dataset.place);
      decisions.split(finding, members.has(card));
      refresh();
    },
    copy(card) {
      const kept = placesOf.get(card).filter(({ decisions, finding }) => decisions.verdict(finding) !== "dismissed");
      const [{ recording, finding, link, files }, ...places] = kept.length ? kept : placesOf.get(card);
      copy(bugReport({ recording, finding, places, files: linksOf(files, link, (address) => shareable(address, ".")) }));
    },
  });
  const refresh = keepReview({
    allDecisions,
    review: () => nightReviewOf(allDecisions),
    fileName: `${data.date.slice(0, 10) || "night"}.review.json`,
    show() {
      const before = cards.cards.length;
      cards.cards = elements.flatMap(withSplits);
      for (const [card, places] of placesOf) showPlaces(card, places);
      cards.showDecisions();
      if (cards.cards.length !== before) arrange();
    },
  });

  // A group's card, and one for each finding that was split off. The group always keeps one.
  function withSplits(card) {
    const all = members.get(card);
    const apart = all.filter(({ decisions, finding }) => decisions.isApart(finding)).slice(0, all.length - 1);
    placesOf.set(card, all.filter((place) => !apart.includes(place)));
    for (const place of all.filter((own) => splits.has(own) && !apart.includes(own))) {
      splits.get(place).remove();
      placesOf.delete(splits.get(place));
      splits.delete(place);
    }
    for (const place of apart.filter((own) => !splits.has(own))) {
      const own = Object.assign(card.cloneNode(true), { id: `fault-${place.finding.id}` });
      own.classList.remove("current");
      own.querySelector("code").textContent = place.finding.id;
      own.querySelector("p").textContent = `${place.finding.reason} · split off from ${card.querySelector("code").textContent}`;
      own.querySelectorAll(".others, .builds, .evidence figure").forEach((part) => part.remove());
      own.querySelectorAll("[data-action=split]").forEach((button) => (button.textContent = "rejoin"));
      card.after(own);
      splits.set(place, own);
      placesOf.set(own, [place]);
    }
    return [card, ...apart.map((place) => splits.get(place))];
  }

  function showPlaces(card, places) {
    const byPlace = new Map(places.map((place) => [place.name, place]));
    for (const element of card.querySelectorAll("[data-place]")) {
      const place = byPlace.get(element.dataset.place);
      element.hidden = !place;
      element.dataset.verdict = place?.decisions.verdict(place.finding) ?? "";
    }
    for (const item of card.querySelectorAll("li")) item.hidden = !item.querySelector(".sighting:not([hidden])");
    for (const button of card.querySelectorAll("[data-action=split]")) button.hidden = members.has(card) && places.length < 2;
    const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
    card.querySelector("summary").textContent = `${plural(places.length, "finding")} in ${plural(new Set(places.map(({ recording }) => recording)).size, "recording")}`;
    const [{ link, files }] = places;
    const picture = card.querySelector(".evidence > a");
    if (picture && files.still && picture.getAttribute("href") !== link) [picture.href, picture.firstChild.src] = [link, files.still];
  }

  const orders = {
    new: () => 0,
    worst: (one, other) => placesOf.get(other)[0].finding.score - placesOf.get(one)[0].finding.score,
    often: (one, other) => placesOf.get(other).length - placesOf.get(one).length,
    kind: (one, other) => byName(one.dataset.kind, other.dataset.kind),
  };
  const words = (card) => [card.id, ...placesOf.get(card).flatMap(({ recording, finding }) => (
    [recording.source, finding.id, finding.kind, finding.kind.replaceAll("_", " "), finding.reason]
  ))].join("\n");
  const arrange = () => cards.arrange((card) => holds(words(card), filters.elements.text), orders[filters.elements.order.value]);
  filters.addEventListener("input", arrange);
  onKeys(cards.keys);
  refresh();
  cards.restore(arrange);
}

function showRecordings(filters) {
  const body = document.querySelector("#recordings tbody");
  const rows = [...body.rows];
  const orders = {
    worst: () => 0,
    name: (one, other) => byName(one.dataset.source, other.dataset.source),
    length: (one, other) => other.dataset.length - one.dataset.length,
  };
  filters.addEventListener("submit", (event) => event.preventDefault());
  function arrange() {
    const { text, status, order } = filters.elements;
    for (const row of rows) row.hidden = !(holds(row.dataset.source, text) && ["", row.dataset.status].includes(status.value));
    body.append(...rows.toSorted(orders[order.value]));
  }
  filters.addEventListener("input", arrange);
  window.addEventListener("pageshow", () => setTimeout(arrange)); // after the browser has filled the form in again
}

if (data.groups.length) showFaults(byId("filters"));
showRecordings(byId("recording-filters"));
