// The page that asks for moments' modes.
import { openStore } from "#store";

const $ = (id) => document.getElementById(id);
const { digest, modes: givenModes, moments } = JSON.parse($("data").textContent);
const SHELF = `playlens/label-${digest}`;
const UNANSWERED = "?";
const NO_MODE = ["none", "no mode"];
const KEYS = 9; // 1 to 9; later modes are picked by name
const SAME_WORD = 600; // milliseconds after a digit, within which a letter makes it part of a name

const store = await openStore($("kept"), () => show(state.at));
// This tab's own: where it is, and what its answers replaced, so that undo survives a reload.
const state = { at: 0, replaced: [], saved: "[]", ...history.state };
let marked = [];
let digits = { text: "", time: -Infinity, answers: 0 };

// By the moment's number: its modes, or null for "can't tell".
function allAnswers() {
  const pairs = [...store.shelf(SHELF)].map(([key, { modes }]) => [Number(key.split("/").pop()), modes]);
  return new Map(pairs.toSorted(([one], [other]) => one - other));
}

function tell(text) {
  $("notice").textContent = text;
  $("notice").hidden = !text;
}

function allModes() {
  return [...new Set([...givenModes, ...[...allAnswers().values()].flatMap((modes) => modes ?? [])])];
}

function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function modeButton(name, key, holds, guessed, choose) {
  const button = element("button", "", { onclick: choose });
  button.setAttribute("aria-pressed", holds);
  if (key !== null) button.append(element("kbd", key));
  button.append(element("span", name), element("small", guessed ? "guess" : ""));
  return button;
}

function drawModes() {
  const { guess } = moments[state.at];
  const buttons = allModes().map((mode, index) =>
    modeButton(mode, index < KEYS ? index + 1 : null, marked.includes(mode), guess.includes(mode),
      (event) => pick(mode, event.shiftKey)));
  const none = modeButton("no mode: a menu, a map…", 0, !marked.length, !guess.length, () => answer([]));
  $("modes").replaceChildren(...buttons, none);
}

function show(at) {
  const answers = allAnswers();
  state.at = Math.min(Math.max(at, 0), moments.length - 1);
  const moment = moments[state.at];
  marked = answers.get(state.at) ?? moment.guess;
  if ($("clip").src !== moment.clip) $("clip").src = moment.clip;
  $("place").textContent = `Moment ${state.at + 1} · ${moment.name} at ${moment.clock}`;
  $("place").title = moment.source;
  $("progress").textContent = `${answers.size} of ${moments.length} answered`;
  $("undo").disabled = !state.replaced.length;
  $("save").disabled = !answers.size;
  $("save").hidden = $("move").hidden = store.isSaved;
  const isSaved = store.isSaved || state.saved === JSON.stringify([...answers]);
  const isDue = answers.size === moments.length && !isSaved;
  $("save").classList.toggle("due", isDue);
  $("next").hidden = !(isSaved && answers.size);
  $("steps").replaceChildren(...moments.map((_, index) => step(index, answers)));
  drawModes();
  tell(isDue ? "That was the last one. Press Save." : "");
  history.replaceState(state, "");
}

function step(index, answers) {
  const modes = answers.get(index);
  const said = modes ? modes.join(", ") || "no mode" : "no answer";
  const button = element("button", "", {
    className: modes ? "answered" : answers.has(index) ? "skipped" : "",
    title: `Moment ${index + 1}: ${said}`,
    tabIndex: -1,
    onclick: () => show(index),
  });
  button.setAttribute("aria-current", index === state.at);
  return button;
}

function answer(modes) {
  const key = `${SHELF}/${state.at}`;
  store.reread();
  state.replaced.push([state.at, store.shelf(SHELF).get(key)]);
  store.put(key, { modes });
  const answers = allAnswers();
  const open = moments.map((_, index) => index).filter((index) => !answers.has(index));
  show(open.find((index) => index > state.at) ?? open[0] ?? state.at);
}

function pick(mode, keepOthers) {
  if (keepOthers) {
    marked = marked.includes(mode) ? marked.filter((own) => own !== mode) : [...marked, mode];
    drawModes();
  } else {
    answer([mode]);
  }
}

function undo() {
  if (!state.replaced.length) return;
  const [at, before] = state.replaced.pop();
  store.put(`${SHELF}/${at}`, before);
  show(at);
}

function cell(value) {
  // A spreadsheet would run these as formulas.
  const text = String(value).replace(/^(?=[=+\-@])/, "'");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function save() {
  store.reread();
  const answers = allAnswers();
  const rows = moments.map(({ source, moment }, index) =>
    [source, moment, answers.get(index)?.join(";") ?? UNANSWERED]);
  // Other line ends than the guesses have, so that it differs from them even if all were right.
  const lines = [["source", "moment", "mode"], ...rows].map((row) => `${row.map(cell).join(",")}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  element("a", "", { href, download: "moments.csv" }).click();
  state.saved = JSON.stringify([...answers]);
  show(state.at);
  const open = rows.filter((row) => row[2] === UNANSWERED).length;
  tell(`Saved moments.csv to your downloads.${open ? ` Those with no answer (${open}) will not be taught.` : ""}`);
}

function holdOrPlay() {
  const clip = $("clip");
  if (clip.paused) {
    clip.play().catch(() => {}); // the next moment may replace it before it starts
  } else {
    clip.pause();
    clip.currentTime = moments[state.at].lead;
  }
}

$("new-mode").addEventListener("submit", (event) => {
  event.preventDefault();
  const names = $("name").value.split(/[;,]/).map((name) => name.trim().replace(/\s+/g, " ").toLowerCase());
  $("name").value = "";
  $("name").blur();
  if (names.includes(UNANSWERED)) answer(null);
  else if (names.some(Boolean)) answer(names.filter((name) => name && !NO_MODE.includes(name)));
});
$("undo").addEventListener("click", undo);
$("unsure").addEventListener("click", () => answer(null));
$("save").addEventListener("click", save);
$("clip").addEventListener("click", holdOrPlay);
$("clip").addEventListener("error", () => tell("This browser can't play H.264; open the page in Chrome, Edge, Firefox or Safari."));

// The second click of two would answer the next moment, unseen.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("#modes, #unsure")) event.stopPropagation();
}, { capture: true });

// After a click, Enter must accept the next guess, and not press that button again.
document.addEventListener("click", (event) => {
  if (event.detail) event.target.closest("button")?.blur();
});

function shortcut(event) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  if (event.ctrlKey || event.metaKey) return { z: undo, s: save }[event.key];
  if (event.key === UNANSWERED) return () => answer(null);
  if (digit === "0") return () => answer([]);
  if (digit) return allModes()[digit - 1] && (() => pick(allModes()[digit - 1], event.shiftKey));
  if (event.target.matches("button") && ["Enter", " "].includes(event.key)) return undefined;
  return {
    Enter: () => answer(marked),
    Backspace: undo,
    ArrowLeft: () => show(state.at - 1),
    ArrowRight: () => show(state.at + 1),
    " ": holdOrPlay,
  }[event.key];
}

document.addEventListener("keydown", (event) => {
  if (event.target === $("name")) {
    if (event.key === "Escape") {
      $("name").value = "";
      $("name").blur();
    }
    return;
  }
  const action = event.altKey ? undefined : shortcut(event);
  const plain = !event.ctrlKey && !event.metaKey && !event.altKey;
  if (event.timeStamp - digits.time > SAME_WORD) digits = { text: "", answers: state.replaced.length };
  if (plain && /^\d$/.test(event.key)) digits = { ...digits, text: digits.text + event.key, time: event.timeStamp };
  else if (!/^\p{L}$/u.test(event.key) && event.key !== "Shift") digits.time = -Infinity;
  if (action) {
    event.preventDefault();
    // A key that is held down must not answer a row of moments unseen.
    if (!event.repeat || event.key.startsWith("Arrow")) action();
  } else if (plain && /^\p{L}$/u.test(event.key)) {
    while (digits.text && state.replaced.length > digits.answers) undo(); // they began a name, as in "3d map"
    $("name").value = digits.text;
    digits.time = -Infinity;
    $("name").focus(); // in time to take this letter
  }
});

show(state.at);
