// What was decided about a recording. Each decision has a key of its own in the storage, so that
// two tabs never overwrite each other's, and the key holds the footage's digest, so that a decision
// outlives a new analysis and never reaches another video.
import { outside, overlap } from "#times";

const SAME_STRETCH = 0.5; // intersection over union; other settings move a finding's ends

export class Decisions {
  #store;
  #verdicts;
  #modes;
  #apart;

  constructor(store, recording) {
    this.recording = recording;
    this.#store = store;
    this.#verdicts = `playlens/${recording.key}/findings`;
    this.#modes = `playlens/${recording.key}/modes`;
    this.#apart = `playlens/${recording.key}/apart`;
    for (const { findings, verdicts, corrections } of store.takeReleased(recording)) {
      for (const [index, verdict] of Object.entries(verdicts)) this.adopt(findings[index], verdict);
      corrections.forEach((span) => this.correct(span));
    }
  }

  // "confirmed", "dismissed" or undefined.
  verdict(finding) { return this.#store.shelf(this.#verdicts).get(this.#keys(finding)[0])?.verdict; }

  decide(finding, verdict) {
    for (const key of this.#keys(finding)) this.#store.put(key);
    const { id, start, end, kind } = finding;
    if (verdict) this.#store.put(`${this.#verdicts}/${id}`, { start, end, kind, verdict });
  }

  isApart({ id }) { return this.#store.shelf(this.#apart).has(`${this.#apart}/${id}`); }

  // From its group, or back into it. Its verdict is then about another fault, so it is given again.
  split(finding, apart) {
    this.#store.put(`${this.#apart}/${finding.id}`, apart);
    this.decide(finding, this.verdict(finding));
  }

  // Take over a decision from a file. Says whether it is about one of these findings.
  adopt(decision, verdict) {
    const { findings } = this.recording;
    const finding = findings.find(({ id }) => id === decision.id) ?? findings.find((one) => isSame(one, decision));
    if (finding) this.decide(finding, verdict);
    return Boolean(finding);
  }

  // Of any analysis of this footage. They all stay true, and are all taught.
  get allCorrections() {
    return [...this.#store.shelf(this.#modes).values()].toSorted((one, other) => one.start - other.start);
  }

  // Those of this analysis. Another's would hide what this one found.
  get corrections() { return this.allCorrections.filter((span) => this.isCurrent(span)); }

  isCurrent({ analysis }) { return !analysis || analysis === this.recording.analysis; }

  // A new correction replaces the part of any older one that it covers.
  correct({ start, end, mode, analysis = this.recording.analysis }) {
    const span = { start, end, mode, ...(analysis && { analysis }) };
    const covered = this.allCorrections.filter((old) => overlap(old, span) > 0);
    covered.forEach((old) => this.undo(old));
    for (const own of [...covered.flatMap((old) => outside(old, span)), span]) this.#store.put(this.#modeKey(own), own);
  }

  undo({ start, end }) {
    for (const [key, span] of new Map(this.#store.shelf(this.#modes))) {
      if (span.start === start && span.end === end) this.#store.put(key);
    }
  }

  #modeKey({ start, end, analysis = "" }) { return `${this.#modes}/${analysis}+${Math.round(1000 * start)}+${Math.round(1000 * end)}`; }

  // Its own first, then those of earlier analyses that found it with other ends.
  #keys(finding) {
    const shelf = this.#store.shelf(this.#verdicts);
    const own = `${this.#verdicts}/${finding.id}`;
    const isOrphan = (key) => !this.recording.findings.some(({ id }) => key.endsWith(`/${id}`));
    const earlier = [...shelf.keys()].filter((key) => isSame(finding, shelf.get(key)) && isOrphan(key));
    return shelf.has(own) ? [own, ...earlier] : earlier;
  }
}

function isSame(finding, decision) {
  return overlap(finding, decision) >= SAME_STRETCH && (!decision.kind || decision.kind === finding.kind);
}
