// Decisions to a review file, and back.

const VERDICTS = ["confirmed", "dismissed"];
const NIGHT_FORMAT = 2;

// One recording's, or null if nothing was decided.
export function reviewOf(decisions) {
  const { source, location, sha256, reading, findings } = decisions.recording;
  const [confirmed, dismissed] = VERDICTS.map((verdict) => findings
    .filter((finding) => decisions.verdict(finding) === verdict)
    .map(({ start, end, id, group, kind, reason, region, look }) => (
      { start, end, id, group: decisions.isApart({ id }) ? id : group, kind, reason, region, look }
    )));
  const modes = decisions.allCorrections;
  const apart = findings.filter((finding) => decisions.isApart(finding)).map(({ id }) => id);
  if (!confirmed.length && !dismissed.length && !modes.length) return null;
  return { format: 1, source, location, sha256, reading, confirmed, dismissed, modes, apart };
}

export function nightReviewOf(allDecisions) {
  const recordings = allDecisions.map(reviewOf).filter(Boolean);
  return recordings.length ? { format: NIGHT_FORMAT, recordings } : null;
}

// Adds a file's decisions to those of the same footage, and says what happened.
export function loadReview(text, allDecisions) {
  const reviews = parse(text);
  if (typeof reviews === "string") return reviews;
  let loaded = 0;
  let unmatched = 0;
  const refused = [];
  for (const review of reviews) {
    const isNamed = ({ recording }) => recording.location === review.location || recording.source === review.source;
    // Release 0.1's reviews have no digest.
    const owner = allDecisions.find((own) => (review.sha256 ? own.recording.sha256 === review.sha256 : isNamed(own)));
    if (!owner) {
      if (allDecisions.some(isNamed)) refused.push(review.source);
      continue;
    }
    const taken = VERDICTS.flatMap((verdict) => (review[verdict] ?? []).map((one) => owner.adopt(one, verdict)));
    owner.recording.findings.filter(({ id }) => review.apart?.includes?.(id)).forEach((one) => owner.split(one, true));
    review.modes?.forEach((span) => owner.correct(span));
    loaded += taken.filter(Boolean).length + (review.modes?.length ?? 0);
    unmatched += taken.filter((found) => !found).length;
  }
  return [
    loaded && `Decisions loaded: ${loaded}.`,
    unmatched && `About findings that are no longer here: ${unmatched}.`,
    refused.length && `Refused, as the video is not the one that was reviewed: ${refused.join(", ")}.`,
  ].filter(Boolean).join(" ") || "That review has no decisions about this footage.";
}

// The reviews, or what is wrong with the file.
function parse(text) {
  const isStretch = (one) => Number.isFinite(one.start) && Number.isFinite(one.end) && one.start <= one.end;
  const isSpan = (one) => isStretch(one) && typeof one.mode === "string";
  const isReview = (one) => typeof one.location === "string"
    && VERDICTS.every((verdict) => (one[verdict] ?? []).every(isStretch)) && (one.modes ?? []).every(isSpan);
  try {
    const file = JSON.parse(text);
    if (file.format > NIGHT_FORMAT) return "That review is from a newer playlens.";
    const reviews = file.format === NIGHT_FORMAT ? file.recordings : [file];
    if (reviews.every(isReview)) return reviews;
  } catch { /* Whatever is malformed gets the same answer. */ }
  return "That file is not a playlens review.";
}
