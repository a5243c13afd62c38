"""The compiler subprocess: `python -m marginlab.core.jit [MODULE ...]` fills the JIT cache."""

import argparse

from marginlab.core.jit import register_warm_up_module
from marginlab.core.jit.warm_up import CompilePhase, fill_cache, run_warm_up_phase, start_parent_watchdog


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module_names", nargs="*", help="warm-up modules, in addition to those of marginlab.core")
    parser.add_argument("--phase", choices=CompilePhase.__members__, help="compile only this phase")
    parser.add_argument("--exit-with-parent", action="store_true", help="exit when standard input closes")
    arguments = parser.parse_args()
    if arguments.exit_with_parent:
        start_parent_watchdog()
    for module_name in arguments.module_names:
        register_warm_up_module(module_name)
    if arguments.phase:
        run_warm_up_phase(CompilePhase[arguments.phase])
    else:
        fill_cache()


if __name__ == "__main__":
    main()
