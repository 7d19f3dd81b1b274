"""Same answers, fewer questions."""
