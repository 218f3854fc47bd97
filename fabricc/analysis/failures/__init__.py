"""What is left of a network after a loss."""

from fabricc.analysis.failures.survey import LOSSES, Failure, failure_of, failures_by, worst_failures

__all__ = ["LOSSES", "Failure", "failure_of", "failures_by", "worst_failures"]
