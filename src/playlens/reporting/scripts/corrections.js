// Correcting the modes of a stretch.
import { clock, outside, overlap, parseTime } from "#times";

const ROUNDING = 0.051; // seconds; times are shown in tenths

// What is wrong with a typed span, or "".
export function problemWith({ start, end }, recording) {
  if (Number.isNaN(start + end)) return "Give times as 1:09.9, or in seconds.";
  if (end <= start) return "The end must come after the start.";
  if (start < recording.start - ROUNDING || end > recording.duration + ROUNDING) {
    return `That lies outside what was analysed, ${clock(recording.start)} to ${clock(recording.duration)}.`;
  }
  return "";
}

// The known mode that a new name is a slip or two away from, if any.
export function meantBy(name, known) {
  const letters = (word) => [...word].toSorted();
  return !known.includes(name) && known.find((mode) => {
    const rest = letters(mode);
    const extra = letters(name).filter((letter) => !(rest.includes(letter) && rest.splice(rest.indexOf(letter), 1)));
    return name.length > 3 && mode[0] === name[0] && Math.max(extra.length, rest.length) <= (name.length > 6 ? 2 : 1);
  });
}

// `typed`, and if it shortens the `picked` span, the rest of that without its mode.
export function correctionsFor(typed, picked, spans) {
  if (!picked || picked.mode.toLowerCase() !== typed.mode || typed.start < picked.start || typed.end > picked.end) return [typed];
  const rests = outside(picked, typed).flatMap((rest) => {
    const others = spans.filter((span) => span.mode !== picked.mode && overlap(span, rest) > 0);
    const inner = others.flatMap(({ start, end }) => [start, end]).filter((time) => rest.start < time && time < rest.end);
    const edges = [...new Set([rest.start, ...inner, rest.end])].toSorted((one, other) => one - other);
    return edges.slice(1).map((end, index) => {
      const piece = { start: edges[index], end };
      return { ...piece, mode: others.filter((span) => overlap(span, piece) > 0).map((span) => span.mode).join(";") };
    });
  });
  return [typed, ...rests];
}

export class CorrectionForm {
  #picked = null;
  #asked = "";

  constructor(form, list, data, decisions, changed) {
    Object.assign(this, { form, list, data, decisions, changed });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
  }

  // Fills in the span that the timeline shows there: a correction, or else what was found.
  pick(time, mode) {
    const { corrections } = this.decisions;
    const found = corrections.reduce((spans, cut) => spans.flatMap((span) => outside(span, cut)), this.data.modes);
    const corrected = corrections.flatMap((span) => span.mode.split(";").map((name) => ({ ...span, mode: name })));
    this.spans = [...corrected, ...found].filter((span) => span.mode);
    this.#picked = this.spans.find((span) => span.mode === mode && span.start <= time && time <= span.end);
    if (!this.#picked) return;
    for (const name of ["start", "end"]) this.form.elements[name].value = clock(this.#picked[name]);
    this.form.elements.mode.value = this.#picked.mode;
  }

  show() {
    this.list.replaceChildren(...this.decisions.allCorrections.map((span) => {
      const undo = Object.assign(document.createElement("button"), { className: "link", textContent: "undo" });
      undo.addEventListener("click", () => {
        this.decisions.undo(span);
        this.changed();
      });
      const item = document.createElement("li");
      const earlier = this.decisions.isCurrent(span) ? "" : " (corrected on an earlier analysis)";
      item.className = earlier && "quiet";
      item.append(`${clock(span.start)} – ${clock(span.end)}: ${span.mode || "no mode"}${earlier} `, undo);
      return item;
    }));
  }

  #submit() {
    const { start, end, mode, hint } = this.form.elements;
    // An end that was shown rounded, and left alone, means the exact one.
    const exact = [this.#picked?.start, this.#picked?.end, this.data.start, this.data.duration];
    const [from, to] = [start, end].map(({ value }) => parseTime(value)).map((time) => exact.find((own) => Math.abs(own - time) < ROUNDING) ?? time);
    const typed = { start: from, end: to, mode: mode.value.trim().toLowerCase() };
    const known = [...this.data.tracks.map(([name]) => name.toLowerCase()), ...this.decisions.allCorrections.map((span) => span.mode)];
    const meant = typed.mode !== this.#asked && typed.mode.split(/\s*[;,]\s*/).map((name) => meantBy(name, known)).find(Boolean);
    const problem = problemWith(typed, this.data) || (meant && `Did you mean ${meant}? To add ${typed.mode} as a new mode, set it again.`);
    this.#asked = problemWith(typed, this.data) ? "" : typed.mode;
    hint.className = problem ? "problem" : "quiet";
    hint.value = problem || hint.defaultValue;
    if (problem) return;
    for (const span of correctionsFor(typed, this.#picked, this.spans)) this.decisions.correct(span);
    this.#picked &&= typed; // so that it can be shortened again
    this.changed();
  }
}
