"""The normal model: what it holds, its file, and its use on a recording."""
