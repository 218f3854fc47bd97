"""What is left of a network after a loss.

losses    lists everything that can be lost, and the links that go with it
damage    works out what one loss leaves, with the same functions as the whole network's figures
alike     finds the losses that must leave the same, so that one can stand for all
estimate  ranks losses cheaply, for when there are too many to work out
worst     puts those together into the table
wording   says it in words
named     finds the loss that a user names
"""

from fabricc.analysis.failures.damage import Outcome
from fabricc.analysis.failures.losses import LOSSES
from fabricc.analysis.failures.worst import Failure, failure_of, failures_by, worst_failures

__all__ = ["LOSSES", "Failure", "Outcome", "failure_of", "failures_by", "worst_failures"]
