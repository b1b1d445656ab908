"""`snakemake --executor artel`. Snakemake finds the plugin by this package's name."""

from importlib.util import find_spec

# The modules that move files need no Snakemake, and can be imported without it.
if find_spec("snakemake_interface_executor_plugins"):
    from ._executor import Executor
    from ._settings import ExecutorSettings, common_settings

    __all__ = ["Executor", "ExecutorSettings", "common_settings"]
