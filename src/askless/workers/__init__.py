"""The pool of workers that jobs and Ray share."""
