"""Views of one spot of a game, from any recording: keyframes, their search, and their match."""
