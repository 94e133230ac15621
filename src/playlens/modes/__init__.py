"""Mode sets, decision rules, and scores to segments. Arrays in; no footage files."""
