#!/bin/bash
# Installs what build_windows.py made, uses it, runs the tests with it and uninstalls it, all under Wine.
#     xvfb-run packaging/windows/try_in_wine.sh OUTPUT_DIRECTORY [pytest's arguments]
# OUTPUT_DIRECTORY gets the Wine prefix, the exports and a screenshot of each window.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1"
output_directory=$(cd "$1" && pwd)
shift
. "$root/packaging/windows/wine_prefix.sh"
trap 'wineserver -k || true' EXIT
trap 'echo "Failed, at line $LINENO." >&2' ERR

# Under Wine, Python starts only if its output is a pipe.
run_in_wine() { wine "$@" </dev/null 2>&1 | cat; }
print_step() { echo "== $*"; }

# Waits for a window with $1 in its title, and saves a screenshot.
capture_window() {
    timeout 300 xdotool search --sync --onlyvisible --name "$1" >/dev/null
    sleep 15
    import -window root "$output_directory/out/$2.png"
}
close_all_windows() { wineserver -k; wineserver -w; wait; }

print_step "Install"
make_prefix </dev/null 2>&1 | cat
rm -rf "$output_directory/out" "$output_directory/source" "$output_directory/tools"
mkdir "$output_directory/out" "$output_directory/source"
cd "$output_directory/out"
run_in_wine "$(ls -t "$root"/dist/marginlab-*-setup.exe | head -1)" /S >/dev/null # Its first import of Qt lacks the shims.
home=$(echo "$WINEPREFIX"/drive_c/users/*/AppData/Local/Programs/marginlab)
shortcut=${home%/Local/*}/Roaming/Microsoft/Windows/"Start Menu"/Programs/marginlab.lnk
add_shims "$home/python/Lib/site-packages/PySide6"
marginlab() { run_in_wine cmd /c "$(winepath -w "$home/marginlab.cmd")" "$@"; }

print_step "Start from the Start menu, compile the solvers, and refuse to uninstall meanwhile"
run_in_wine start /unix "$shortcut" &
capture_window "Example.*marginlab" start
timeout 600 bash -c 'until compgen -G "$0/marginlab/Cache/*/complete-*"; do sleep 2; done' "${home%/Programs/*}"
run_in_wine "$home/uninstall.exe" /S "_?=$(winepath -w "$home")" || true
test -f "$home/python/Lib/os.py"
close_all_windows

print_step "Open a table"
cp "$root/resources/data/iris.csv" "flowers é.csv"
marginlab "flowers é.csv" &
capture_window "flowers.*marginlab" table
close_all_windows

print_step "Open a lesson, as a double click does"
cp "$root"/resources/lessons/*-perceptron.marginlab "my lesson.marginlab"
run_in_wine reg copy 'HKCU\Software\Classes' 'HKLM\Software\Classes' /s /f # Wine 8.0 looks only at the machine's.
run_in_wine start "my lesson.marginlab" &
capture_window "erceptron.*marginlab" lesson
close_all_windows

print_step "Export"
for format in png svg pdf; do marginlab plot "flowers é.csv" --kernel radial -o "figure.$format"; done
marginlab lessons perceptron --export slides.pdf
for file in figure.{png,svg,pdf} slides.pdf; do test -s "$file"; done

print_step "Run the tests, on the installed Python and marginlab"
(cd "$root" && git ls-files -z | xargs -0 cp --parents -t "$output_directory/source")
"$root/run" python "$root/packaging/build_windows.py" --test-tools "$output_directory/tools"
printf '%s\n' "$(winepath -w "$output_directory/tools")" "$(winepath -w "$output_directory/source")" >>"$(echo "$home"/python/*._pth)"
status=0
# Under Wine 8.0, doctest does not get past the start of its debugger.
set -- --deselect tests/core/test_doctests.py \
    --deselect tests/test_docs.py::test_python_examples_pass "$@"
(cd "$output_directory/source" && run_in_wine "$home/python/python.exe" -m pytest "$@") || status=$?

print_step "Uninstall"
run_in_wine "$home/uninstall.exe" /S
wineserver -w
test ! -e "$home"
test ! -e "$shortcut"
test -z "$(grep -i 'Classes.*marginlab\|Uninstall.*marginlab' "$WINEPREFIX/user.reg")"

if [ $status = 0 ]; then print_step "All passed"; else print_step "All passed but the tests"; fi
exit $status
