// Where decisions and answers are kept: in the folder, under `playlens open`, or else in the browser.

export const server = globalThis.document?.querySelector("[name=playlens-server]")?.content;

// A browser's storage, and memory for whatever it refuses.
export class Store {
  #storage;
  #refused = new Map();
  #shelves = null;

  // `changed()` is called after each `put`.
  constructor(storage, changed = () => {}) {
    this.#storage = storage;
    this.changed = changed;
  }

  // Whether it is all in the folder.
  get isSaved() { return this.#storage instanceof Folder && !this.#storage.problem; }

  get isLasting() { return this.#refused.size === 0; }

  // Another tab may have written.
  reread() { this.#shelves = null; }

  // The values whose keys are `shelf/NAME`, by their keys.
  shelf(name) {
    if (!this.#shelves) {
      this.#shelves = new Map();
      for (const [key, text] of [...Object.entries(this.#storage ?? {}), ...this.#refused]) {
        if (key.startsWith("playlens/")) this.#shelve(key, text);
      }
    }
    return this.#shelves.get(name) ?? new Map();
  }

  // With no value, the key is deleted.
  put(key, value) {
    const text = JSON.stringify(value);
    try {
      if (value) this.#storage.setItem(key, text);
      else this.#storage.removeItem(key);
      this.#refused.delete(key);
    } catch {
      this.#refused.set(key, text);
    }
    if (this.#shelves) this.#shelve(key, text);
    this.changed();
  }

  // Release 0.1 kept a recording's review under one key, which held its findings and its digest.
  takeReleased({ location, sha256 }) {
    const prefix = `playlens:${location}:`;
    return Object.entries(this.#storage ?? {})
      .filter(([key]) => key.startsWith(prefix) && sha256 && key.includes(sha256))
      .map(([key, text]) => {
        this.#storage.removeItem(key);
        return { findings: JSON.parse(key.slice(prefix.length))[0], ...JSON.parse(text) };
      });
  }

  #shelve(key, text) {
    const name = key.slice(0, key.lastIndexOf("/"));
    if (!this.#shelves.has(name)) this.#shelves.set(name, new Map());
    if (text) this.#shelves.get(name).set(key, JSON.parse(text));
    else this.#shelves.get(name).delete(key);
  }
}

// The server's decisions, in the shape of a browser's storage: its keys are its own properties.
class Folder {
  #unsent = new Map();
  #turn = Promise.resolve();
  #problem = "";
  #done;
  #tabs = new BroadcastChannel("playlens");

  constructor(done) {
    this.#done = done;
    this.#tabs.addEventListener("message", () => this.sync());
    for (const event of ["focus", "pageshow"]) window.addEventListener(event, () => this.sync());
    window.addEventListener("beforeunload", (event) => this.#problem && this.#unsent.size && event.preventDefault());
    // A link may be followed before its turn has come.
    window.addEventListener("pagehide", () => this.#unsent.size && this.#send(new Map(this.#unsent)).catch(() => {}));
  }

  get problem() { return this.#problem; }

  setItem(key, text) {
    this[key] = text;
    this.#changed(key, text);
  }

  removeItem(key) {
    delete this[key];
    this.#changed(key, "null");
  }

  #changed(key, text) {
    this.#unsent.set(key, text);
    this.sync(true);
  }

  // One exchange at a time, so that the last decision is the one that stays.
  sync(onlyIfUnsent = false) {
    this.#turn = this.#turn.then(async () => {
      if (onlyIfUnsent && !this.#unsent.size) return;
      try {
        await (this.#unsent.size ? this.#flush() : this.#fetch());
        this.#problem = "";
      } catch (error) {
        this.#problem = error instanceof TypeError ? "playlens open has ended" : error.message;
      }
      this.#done();
    });
    return this.#turn;
  }

  #send(changes) {
    const body = `{${[...changes].map(([key, text]) => `${JSON.stringify(key)}:${text}`).join(",")}}`;
    return ask({ method: "POST", body, keepalive: body.length < 30_000 });
  }

  async #flush() {
    const sent = new Map(this.#unsent);
    await this.#send(sent);
    for (const [key, text] of sent) if (this.#unsent.get(key) === text) this.#unsent.delete(key);
    this.#tabs.postMessage(""); // oxlint-disable-line require-post-message-target-origin -- a channel takes none
  }

  async #fetch() {
    const saved = await (await ask()).json();
    for (const key of new Set([...Object.keys(this), ...Object.keys(saved)])) {
      if (this.#unsent.has(key)) continue;
      if (saved[key]) this[key] = JSON.stringify(saved[key]);
      else delete this[key];
    }
  }
}

async function ask(options) {
  const response = await fetch(`${server}decisions`, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function browserStorage() {
  try {
    return localStorage;
  } catch { // A sandboxed page has none.
    return null;
  }
}

// `notice` says whatever is not in the folder. `show()` is called when others may have written.
export async function openStore(notice, show) {
  let isOpen = false;
  const folder = server && new Folder(reread);
  const store = new Store(folder || browserStorage(), () => tell(true));

  function tell(decided) {
    const elsewhere = store.isLasting ? "in this browser alone" : "only until this tab is closed";
    const words = folder
      ? folder.problem && `Not saved to the folder: ${folder.problem}. Press Save to keep it as a file.`
      : (decided || !notice.hidden) && `This is kept ${elsewhere}. Press Save, or use playlens open, which saves into the folder.`;
    Object.assign(notice, { textContent: words || "", hidden: !words });
  }

  function reread() {
    store.reread();
    tell(false);
    if (isOpen) show();
  }

  // A page that comes back from the history missed what happened meanwhile.
  if (folder) await folder.sync();
  else for (const event of ["storage", "pageshow"]) window.addEventListener(event, reread);
  setTimeout(() => (isOpen = true)); // once the page's own script has run
  return store;
}
