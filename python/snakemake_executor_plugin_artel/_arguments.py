"""Takes apart the arguments that Snakemake has joined for a shell. It needs no Snakemake."""

import ast
import re
import shlex
from collections.abc import Collection

WORD = re.compile(r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\S)+""")


def words_of(arguments: str, without: Collection[str] = ()) -> list[str]:
    """Snakemake quotes with `repr`, in which a shell would expand `$` and double each backslash.

    The flags in `without` are left out, with their values.
    """
    words, is_wanted = [], True
    for word in WORD.findall(arguments):
        if word.startswith("--"):
            is_wanted = word not in without
        if is_wanted:
            words.append(unquoted(word) if word[0] in "'\"" else word)
    return words


def unquoted(word: str) -> str:
    try:
        return str(ast.literal_eval(word))
    except (SyntaxError, ValueError):
        return "".join(shlex.split(word))  # A user's value that came with quotes of its own.
