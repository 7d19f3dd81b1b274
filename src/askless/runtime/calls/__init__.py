"""The one way in which users' functions are called."""
