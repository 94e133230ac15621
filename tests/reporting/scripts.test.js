// The pages' modules that need no browser. `npm test` runs this.
import assert from "node:assert/strict";
import { test } from "node:test";

import { bugReport } from "#bug-report";
import { correctionsFor, meantBy, problemWith } from "#corrections";
import { Decisions } from "#decisions";
import { loadReview, nightReviewOf } from "#review-file";
import { Store } from "#store";
import { clock, parseTime } from "#times";

// As a browser's: its keys are its own properties.
class Storage {
  setItem(key, text) { this[key] = text; }
  removeItem(key) { delete this[key]; }
}

const finding = (id, start, end, kind = "frozen") => ({ id, start, end, kind });
const span = (start, end, mode) => ({ start, end, mode });
const open = (storage, findings, sha256 = "abc") => (
  new Decisions(new Store(storage), { key: sha256, sha256, source: "a.mp4", location: "/a.mp4", findings })
);

test("times", () => {
  assert.deepEqual([59.96, 3725.5].map(clock), ["1:00.0", "1:02:05.5"]);
  assert.deepEqual(["12,5", " 1:05 ", "1:02:05", "", "1:x"].map(parseTime), [12.5, 65, 3725, NaN, NaN]);
});

test("a tab that is out of date overwrites nothing", () => {
  const [storage, findings] = [new Storage(), [finding("a", 0, 1), finding("b", 5, 6)]];
  const tabs = [open(storage, findings), open(storage, findings)];
  tabs.forEach((tab) => tab.verdict(findings[0]));
  tabs.forEach((tab, index) => tab.decide(findings[index], "confirmed"));
  assert.deepEqual(findings.map((one) => open(storage, findings).verdict(one)), ["confirmed", "confirmed"]);
});

test("a decision reaches no neighbour, other kind or other video", () => {
  const [storage, findings] = [new Storage(), [finding("a", 0, 4), finding("b", 0, 3)]];
  open(storage, findings).decide(findings[0], "dismissed");
  assert.equal(open(storage, findings).verdict(findings[1]), undefined);
  assert.equal(open(storage, findings, "other").verdict(findings[0]), undefined);
  const later = [finding("c", 0, 4.5), finding("d", 0, 4, "black")];
  assert.deepEqual(later.map((one) => open(storage, later).verdict(one)), ["dismissed", undefined]);
});

test("without storage, decisions last as long as the page", () => {
  const [store, one] = [new Store(null), finding("a", 0, 1)];
  const decisions = new Decisions(store, { key: "abc", findings: [one] });
  decisions.decide(one, "confirmed");
  store.reread();
  assert.deepEqual([decisions.verdict(one), store.isLasting], ["confirmed", false]);
});

test("what release 0.1 kept in the browser, or saved, is taken over", () => {
  const [storage, findings] = [new Storage(), [finding("a", 0, 1), finding("b", 5, 6)]];
  const key = `playlens:/a.mp4:${JSON.stringify([[{ start: 0, end: 1 }], { sha256: "abc" }])}`;
  storage[key] = JSON.stringify({ verdicts: { 0: "dismissed" }, corrections: [span(1, 2, "boss")] });
  const decisions = open(storage, findings);
  loadReview(JSON.stringify({ format: 1, location: "/a.mp4", confirmed: [{ start: 5, end: 6 }] }), [decisions]);
  const [{ confirmed, dismissed, modes, sha256 }] = nightReviewOf([decisions]).recordings;
  assert.deepEqual([dismissed[0].id, confirmed[0].id, modes, sha256], ["a", "b", [span(1, 2, "boss")], "abc"]);
});

test("a file that is no review is named so, and changes nothing", () => {
  const storage = new Storage();
  for (const text of ["", "null", "{}", '{"format": 2}', '{"location": "/a.mp4", "modes": [{"start": 0, "end": 1}]}']) {
    assert.match(loadReview(text, [open(storage, [])]), /not a playlens review/);
  }
  assert.match(loadReview('{"format": 3}', []), /newer/);
  assert.deepEqual(Object.keys(storage), []);
});

test("a correction cuts older ones", () => {
  const decisions = open(new Storage(), []);
  decisions.correct(span(0, 9, "a"));
  decisions.correct(span(3, 4, "b"));
  assert.deepEqual(decisions.corrections, [span(0, 3, "a"), span(3, 4, "b"), span(4, 9, "a")]);
});

test("the rest of a shortened span keeps only its other modes", () => {
  const spans = [span(0, 9, "a"), span(7, 12, "b")];
  assert.deepEqual(correctionsFor(span(0, 5, "a"), spans[0], spans), [span(0, 5, "a"), span(5, 7, ""), span(7, 9, "b")]);
  assert.deepEqual(correctionsFor(span(0, 5, "c"), spans[0], spans), [span(0, 5, "c")]);
  assert.match(problemWith(span(20, 30), { start: 0, duration: 12 }), /outside/);
});

test("a correction of the gap before a span leaves the span", () => {
  const spans = [span(20, 35, "a")];
  assert.deepEqual(correctionsFor(span(10, 20.4, "a"), spans[0], spans), [span(10, 20.4, "a")]);
  assert.match(problemWith(span(100, 500), { start: 0, duration: 122 }), /outside .* 2:02.0/);
});

test("a slip in a mode's name is noticed, and a new name is not", () => {
  const meant = ["thraet", "explor", "threat", "boss", "theft"].map((name) => meantBy(name, ["threat", "explore"]) || "");
  assert.deepEqual(meant, ["threat", "explore", "", "", ""]);
});

test("a bug report mentions nobody", () => {
  const one = { ...finding("a", 0, 1), peak: 0.5, score: 2, reason: "ask @everyone `now`" };
  assert.match(bugReport({ recording: { location: "a" }, finding: one, files: {} }), /^## `` ask @everyone `now` ``\n/);
});

test("a bug report keeps names as text", () => {
  const one = { ...finding("a", 0, 1), peak: 0.5, score: 2, reason: "x\n# y" };
  const text = bugReport({ recording: { location: "/[a](b).mp4" }, finding: one, files: {} });
  assert.match(text, /^## x \\# y\n/);
  assert.ok(text.includes("/\\[a\\](b).mp4"));
});
