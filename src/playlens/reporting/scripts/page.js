// What every page does: its data, messages, keys, copying, and the review's buttons.
import { loadReview } from "#review-file";
import { openStore, server } from "#store";

const MESSAGE_MILLISECONDS = 8000;

export const byId = (id) => document.getElementById(id);
export const data = JSON.parse(byId("data").textContent);
let showDecisions = () => {};
export const store = await openStore(byId("kept"), () => showDecisions());

// An address for a colleague. One on this machine is none, so that is the path from the output folder.
export function shareable(address, folder) {
  const whole = new URL(address, document.location).href;
  return server || !whole.startsWith("http") ? whole.replace(new URL(folder, document.location).href, "") : whole;
}

byId("unscripted").remove();
document.body.classList.add("scripted");
for (const element of document.querySelectorAll("[data-scripted]:not([data-needless])")) element.hidden = false;

let messageTimer;

export function say(text, undo) {
  const message = Object.assign(byId("message"), { textContent: text, hidden: false });
  if (undo) message.append(Object.assign(document.createElement("button"), { textContent: "Undo", onclick: undo }));
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => (message.hidden = true), MESSAGE_MILLISECONDS);
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch { // Plain HTTP has no clipboard API.
    const focused = document.activeElement;
    const field = Object.assign(document.createElement("textarea"), { value: text, className: "copied" });
    document.body.append(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    focused?.focus({ preventScroll: true });
    if (!copied) {
      prompt("This browser won't let the page copy. Copy it from here:", text);
      return;
    }
  }
  say("Copied the bug report.");
}

// After a click, Space must play the video, and not press that button again.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

// `actions` are by the keys' names, in lower case.
export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key?.toLowerCase()];
    const { target, key } = event;
    const typing = target.matches("input:not([type=radio], [type=range])");
    if (key === "Enter" && typing && target.closest("#filters")) target.blur();
    // A list, a tab or a slider keeps the focus after a choice, and needs only its arrows.
    const taken = (key === " " && target.matches("select, button, summary"))
      || (key?.startsWith("Arrow") && target.matches("select, input"));
    if (!action || typing || taken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("Arrow") || "np+-=".includes(key)) action(event);
  });
}

// `review()` gives the file's content, or null. Returns what to call after each decision.
export function keepReview({ allDecisions, review, fileName, show }) {
  function refresh() {
    show();
    byId("save").disabled = !review();
    byId("save").classList.toggle("primary", !store.isSaved);
  }
  showDecisions = refresh;
  byId("save").addEventListener("click", () => {
    store.reread();
    const content = new Blob([JSON.stringify(review(), null, 1)], { type: "application/json" });
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: fileName }).click();
  });
  byId("load").addEventListener("click", () => byId("review-file").click());
  byId("review-file").addEventListener("change", async ({ target }) => {
    if (!target.files.length) return;
    say(loadReview(await target.files[0].text(), allDecisions));
    target.value = "";
    refresh();
  });
  return refresh;
}
