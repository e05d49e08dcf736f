"""Check that MrBayes and IQ-TREE run on the NEXUS that `write_variants` writes.

Needs both programs: apt install mrbayes iqtree. Further collations may be given as arguments.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import mdltable as mdl

SIGLA = ["E (a.c.)", "α", "ℵ*", "01", "2", "a", "A", "it's", "x_y", "end;", "P" * 120]
MRBAYES = """#NEXUS
begin mrbayes;
  set autoclose=yes nowarn=yes;
  execute variants.nex;
  mcmc ngen=10 nchains=1 nruns=1 samplefreq=10;
  quit;
end;
"""


def collations() -> dict[str, pd.DataFrame]:
    """A plain collation, one that is awkward in every way, and one with very long rows."""
    plain = mdl.simulate.tradition(30, 200, seed=0).variants
    awkward = plain.drop(columns="mask").set_axis([*SIGLA, *plain.index[len(SIGLA) :]])
    awkward["crux [1]"] = [f"λόγος] 'end;' {number}" for number in range(len(awkward))]
    awkward["lost"] = None
    long = pd.DataFrame([list(row * 40_000) for row in ("abc", "aab", "bba", "cbb")], list("ABCD"))
    return {"plain": plain, "awkward": awkward.mdl.mark_lacuna(plain.index[-1]), "long": long}


def faults(variants: pd.DataFrame) -> list[str]:
    """The end of the output of each program that does not analyse the whole matrix."""
    iqtree = next(filter(shutil.which, ["iqtree3", "iqtree2"]), "iqtree")
    with tempfile.TemporaryDirectory() as folder:
        mdl.write_variants(variants, path := Path(folder, "variants.nex"))
        Path(folder, "run.nex").write_text(MRBAYES)
        taxa, sites = re.findall(r"(?:NTAX|NCHAR)=(\d+)", path.read_text("utf-8"))[:2]
        runs = {
            ("mb", "run.nex"): f"{taxa} taxa and {sites} characters.*Analysis completed",
            (iqtree, "-s", path.name, "-m", "MK", "-st", "MORPH", "--fast"): (
                f"{taxa} sequences with {sites} columns.*BEST SCORE FOUND"
            ),
        }
        found = []
        for command, success in runs.items():
            run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
            output = (run.stdout + run.stderr).decode(errors="replace")
            if run.returncode or not re.search(success, output, re.DOTALL):
                found.append(f"{command[0]}: {output[-600:]}")
    return found


def main() -> int:
    """Print a verdict for each collation, and fail if either program does."""
    failed = False
    for name, variants in (collations() | {p: mdl.read_variants(p) for p in sys.argv[1:]}).items():
        found = faults(variants)
        print(f"{name}:", "\n".join(found) or "both run", flush=True)
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
