"""The names of the files in an output folder, and in each recording's folder inside it."""

INDEX_FILE = "index.html"
JUNIT_FILE = "junit.xml"
SUMMARY_FILE = "summary.json"
LAST_SUMMARY_FILE = ".summary.last.json"  # the same, until the next run has room to write its own
STYLE_FILE = "playlens.css"  # in each recording's folder too

RESULT_FILE = "result.json"
REPORT_FILE = "report.html"
PREVIEW_FILE = "preview.mp4"
PLAYBACK_FILE = "playback.json"
LOOKS_FILE = "looks.json"
VECTORS_FILE = "embeddings.safetensors"


def evidence_files(rank: int) -> dict[str, str]:
    """Of the anomaly with this rank; the worst is 1."""
    return {
        "clip": f"anomaly-{rank}.mp4",
        "still": f"anomaly-{rank}.jpg",
        "normal": f"anomaly-{rank}-normal.jpg",
        "baseline": f"anomaly-{rank}-baseline.jpg",
        "recording": f"anomaly-{rank}-recording.jpg",
        "heat": f"anomaly-{rank}-heat.jpg",
        "both": f"anomaly-{rank}-both.mp4",
    }
