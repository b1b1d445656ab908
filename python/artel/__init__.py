"""Runs Python functions and commands on an Artel pool."""

from importlib.util import find_spec

from ._errors import BrokenPool, SubtaskError
from ._executor import Executor
from ._futures import CommandFuture, File

__all__ = ["BrokenPool", "CommandFuture", "Executor", "File", "SubtaskError"]

if find_spec("joblib"):
    from . import _joblib

    _joblib.register()
