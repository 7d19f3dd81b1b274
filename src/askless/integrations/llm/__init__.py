"""The parts of a question to a language model."""
