"""Print the table of docs/performance.md. Name groups to run only those."""

import sys

from . import approximate, browser, exact, modes

GROUPS = {
    group.__name__: group
    for group in [
        browser.sliders,
        browser.notebooks,
        exact.imports,
        exact.regression,
        exact.grid,
        approximate.samplers,
        approximate.plain,
        approximate.gaussians,
        modes.modes,
        exact.others,
    ]
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(GROUPS):
        sys.exit(f"No group called {', '.join(unknown)}. Choose from {', '.join(GROUPS)}.")
    print("| what | ours | peer | speed ratio |\n|---|---|---|---|")
    for name in sys.argv[1:] or GROUPS:
        for row in GROUPS[name]():
            print(row, flush=True)
