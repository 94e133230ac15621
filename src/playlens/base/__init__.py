"""What every layer needs: errors, shared types, safe files, the cache and progress."""
