"""Pickles made with release 0.1 look for `RuleClassifier` here."""

from askless.learn.rules.classifier import RuleClassifier

__all__ = ["RuleClassifier"]
