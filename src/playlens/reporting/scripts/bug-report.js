// A fault as Markdown, for someone who has never seen this page.
import { clock } from "#times";

const MOST_PLACES = 20;
const LINKS = { Before: ["baseline", "normal"], After: ["recording", "still"], Clip: ["clip"] };

// No escape stops a mention or a link, so text that could be one is code.
function plain(text) {
  const line = text.replace(/\s+/g, " ");
  if (!/@|#\d|:\/\/|www\./.test(line)) return line.replace(/[\\`*_[\]<>#|&~]/g, "\\$&");
  const fence = "`".repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)));
  return `${fence} ${line} ${fence}`;
}

// From a finding's files by their roles, and its report's address.
export function linksOf(files, report, shareable) {
  const found = Object.entries(LINKS).map(([label, roles]) => [label, roles.map((role) => files[role]).find(Boolean)]);
  return Object.fromEntries([...found, ["Report", report]].filter(([, to]) => to).map(([label, to]) => [label, shareable(to)]));
}

// `files` are addresses by their labels; `places` are the fault's other { recording, finding }.
export function bugReport({ recording, finding, files, modes = [], places = [] }) {
  const { start, end, peak, score, kind, reason, region, id, group, log = [] } = finding;
  const others = places.slice(0, MOST_PLACES).map((place) => `${plain(place.recording.location)} at ${clock(place.finding.start)}`);
  if (places.length > MOST_PLACES) others.push(`and ${places.length - MOST_PLACES} more`);
  const lines = [
    `**Recording:** ${plain(recording.location)}`,
    `**Time:** ${clock(start)} to ${clock(end)}, plainest at ${clock(peak)}`,
    `**Kind:** ${plain(kind)}, at ${score} times the threshold`,
    `**Finding:** ${plain(id)}${group ? `, of fault ${plain(group)}` : ""}`,
    region && `**Region** (left, top, right, bottom): ${region.join(", ")}`,
    modes.length && `**Mode:** ${plain(modes.join(", "))}`,
    ...log.map((line) => `**Log:** ${plain(line)}`),
    ...Object.entries(files).map(([label, address]) => `**${label}:** ${address.startsWith("http") ? `<${address}>` : plain(address)}`),
    others.length && `**Also in:**${others.map((line) => `\n  - ${line}`).join("")}`,
  ];
  return `## ${plain(reason)}\n\n${lines.filter(Boolean).map((line) => `- ${line}\n`).join("")}`;
}
