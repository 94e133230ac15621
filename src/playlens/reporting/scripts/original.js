// Whether the recording beside a report is still the one that was analysed.
import { server } from "#store";

const MOST_FETCHED = 300e6; // bytes of a video that are held in memory, where a server sends only whole files
const LENGTH_SLACK = 1; // seconds; a container's length includes its sound's
const COUNTS = 10; // readings of the decoder's count, which lags behind the picture
const COUNT_MILLISECONDS = 50;

function next(video, event) {
  return new Promise((resolve, reject) => {
    video.addEventListener(event, resolve, { once: true });
    video.addEventListener("error", reject, { once: true });
  });
}

// An address at which a video can be sought in, or null. Some servers can't send a part of a file.
export async function seekable(url) {
  if (!location.protocol.startsWith("http")) return url;
  const leave = new AbortController();
  try {
    const response = await fetch(url, { headers: { Range: "bytes=0-0" }, signal: leave.signal });
    if (response.status !== 200) return url;
    return response.headers.get("Content-Length") > MOST_FETCHED ? null : URL.createObjectURL(await response.blob());
  } catch { // A page's policy may forbid asking.
    return url;
  } finally {
    leave.abort();
  }
}

async function digestOf(url) {
  const once = await crypto.subtle.digest("SHA-256", await (await fetch(url)).arrayBuffer());
  const twice = new Uint8Array(await crypto.subtle.digest("SHA-256", once));
  return [...twice].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

// "same" or "replaced"; "unsure" if it seems to differ, and "unchecked" if there is no way to tell;
// "unseekable"; or "unplayable" if it is gone or this browser can't decode it. It sets its address.
export async function examine({ original, recording, duration, whole }) {
  let isSame;
  if (server) {
    original.url = `${server}recordings/${recording.sha256}`;
    isSame = await fetch(original.url, { method: "HEAD" }).then(({ headers }) => headers.get("Playlens-Same") === "true", () => false);
  } else if (original.url) {
    const url = await seekable(original.url);
    if (!url) return "unseekable";
    original.url = url;
    if (url.startsWith("blob:") && crypto.subtle) isSame = await digestOf(url) === recording.sha256;
  } else {
    return "unplayable";
  }
  const video = Object.assign(document.createElement("video"), { muted: true, preload: "auto", src: original.url });
  try {
    await next(video, "loadeddata");
    if (!video.videoWidth) return "unplayable";
    if (isSame !== undefined) return isSame ? "same" : "replaced";
    const canTell = original.fingerprint && "webkitVideoDecodedByteCount" in video;
    if (canTell && await matches(video, original.fingerprint)) return "same";
    const longer = video.duration - duration;
    if (longer < -LENGTH_SLACK || (whole && longer > LENGTH_SLACK)) return "replaced";
    return canTell ? "unsure" : "unchecked";
  } catch {
    return "unplayable";
  } finally {
    video.removeAttribute("src");
    video.load();
  }
}

// A page that was opened from disk may read neither a file's bytes nor its pixels. Chromium does
// say how many bytes it has decoded, and two videos' packets seldom add up alike.
async function matches(video, { time, opening, later }) {
  const before = video.webkitVideoDecodedByteCount;
  if (before !== 0 && !opening.includes(before)) return false;
  video.currentTime = time;
  await next(video, "seeked");
  const openings = opening.filter((bytes) => bytes >= before);
  for (let count = 0; count < COUNTS; count++) {
    if (openings.some((bytes) => later.includes(video.webkitVideoDecodedByteCount - bytes))) return true;
    await new Promise((resolve) => setTimeout(resolve, COUNT_MILLISECONDS));
  }
  return false;
}
