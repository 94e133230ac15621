"""Files, folders and the screen as frames with times; subtitles; label tables."""
