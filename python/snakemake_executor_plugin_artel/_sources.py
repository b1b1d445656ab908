"""Decides which of the client's files Snakemake needs on a node, to read the workflow again."""

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemake.sourcecache import LocalSourceFile
from snakemake_interface_common.exceptions import WorkflowError

from ._bundle import affordable, code_under, files_under, paths_in_code, paths_in_config, tracked_under, write_bundle


def bundle_sources(workflow: Any, further: list[str], bundle: Path) -> None:
    # A `workdir:` has moved the client, perhaps after it read some files. On a node they are read from where it is now.
    start = os.getcwd() if workflow.overwrite_workdir else workflow.workdir_init
    snakefiles = [os.path.join(start, path) for source in workflow.included if (path := local_path(source))]
    made = {os.path.abspath(file) for job in workflow.dag.jobs for file in job.products()}

    def is_made(path: str) -> bool:
        return path in made or any(str(folder) in made for folder in Path(path).parents)

    needed = [*snakefiles, *map(str, workflow.overwrite_configfiles), *modules_of(workflow), *chosen(further)]
    configs = [str(path) for path in workflow.configfiles]
    needed += [os.path.join(folder, path) for folder in (start, ".") for path in configs]
    named = paths_in_config(workflow.config)
    guesses = [path for folder in project_folders(workflow) for path in tracked_under(folder)]
    for snakefile in filter(os.path.isfile, snakefiles):
        paths = paths_in_code(Path(snakefile).read_text(errors="replace"))
        guesses += [os.path.join(os.path.dirname(snakefile), path) for path in paths]
        named |= paths
    guesses += [os.path.join(folder, path) for folder in (start, ".") for path in named]
    guesses += [path for folder in script_folders(workflow) for path in code_under(folder)]

    taken = [
        *filter(os.path.isfile, needed),
        *affordable(path for path in guesses if not is_made(os.path.abspath(path))),
    ]
    files = {os.path.abspath(path): path for path in taken}
    for path in (*configs, *named):
        if (source := os.path.abspath(os.path.join(start, path))) in files and not is_made(os.path.abspath(path)):
            files.setdefault(os.path.abspath(path), source)
    # `glob_wildcards` must find the same samples on a node as here.
    raw = {os.path.abspath(file) for job in workflow.dag.jobs for file in job.input if is_in_project(workflow, file)}
    write_bundle(bundle, files, [path for path in raw if not is_made(path) and os.path.exists(path)])


def project_folders(workflow: Any) -> set[str]:
    home = Path(os.path.abspath(workflow.main_snakefile)).parent
    return {os.getcwd(), str(home.parent if home.name == "workflow" else home)}


def is_in_project(workflow: Any, path: str) -> bool:
    """An absolute path there often comes from `workflow.basedir`, and is then another on a node."""
    return not os.path.isabs(path) or any(map(Path(os.path.abspath(path)).is_relative_to, project_folders(workflow)))


def local_path(source: Any) -> str | None:
    if not isinstance(source, LocalSourceFile):
        return None
    return str(source.get_path_or_uri(secret_free=True))


def chosen(patterns: list[str]) -> Iterator[str]:
    for pattern in patterns:
        matches = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)
        if not matches:
            raise WorkflowError(f"--artel-sources names {pattern}, but {os.getcwd()} has no such file")
        for match in matches:
            yield from files_under(match)


def modules_of(workflow: Any) -> Iterator[str]:
    """The project's own Python modules that the Snakefile has imported."""
    folders = project_folders(workflow)
    for module in list(sys.modules.values()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(path, str) and any(map(Path(path).is_relative_to, folders)):
            is_installed = Path(path).is_relative_to(sys.base_prefix) or "site-packages" in Path(path).parts
            if not is_installed:
                yield path


def script_folders(workflow: Any) -> set[str]:
    scripts = ((local_path(rule.basedir), rule.script or rule.notebook) for rule in workflow.rules)
    return {os.path.dirname(os.path.join(base, str(script))) for base, script in scripts if base and script}
