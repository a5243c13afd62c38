# Sourced by try_in_wine.sh. Makes up for what Wine 8.0 lacks, in the prefix alone: the installed files stay as they are.
export WINEPREFIX=$output_directory/prefix WINEDEBUG=-all
# numpy needs the real C runtime, and Python's question to WMI hangs.
export WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe,winemenubuilder.exe,_wmi.pyd=;ucrtbase,mscms=n,b"
system=$WINEPREFIX/drive_c/windows/system32

make_prefix() {
    [ -d "$output_directory/conda" ] || micromamba create -qy -p "$output_directory/conda" --platform win-64 -c conda-forge icu ucrt
    rm -rf "$WINEPREFIX"
    wineboot -i
    wine winecfg -v win10
    wineserver -w
    cp --remove-destination "$output_directory"/conda/ucrtbase.dll "$output_directory"/conda/Library/bin/{icuuc?*,icudt?*}.dll "$system"
}

# The functions that the library $1 takes from the library $2.
list_imports() {
    x86_64-w64-mingw32-objdump -p "$1" |
        awk -v dll="dll name: $2" 'tolower($0) ~ dll { on = 1; next } /^$/ { on = 0 } on && $1 != "vma:" { print $3 }'
}

# Makes the system library $1 from lines of "function = what it stands for".
create_shim() {
    { echo "LIBRARY $1.dll"; echo EXPORTS; cat; } >"$output_directory/$1.def"
    rm -f "$system/$1.dll"
    x86_64-w64-mingw32-ld --shared -e 0 -o "$system/$1.dll" "$output_directory/fail.o" "$output_directory/$1.def"
}

# $1 is the installed PySide6.
add_shims() {
    printf '.globl fail\nfail: xor %%eax,%%eax\nret\n' | x86_64-w64-mingw32-as -o "$output_directory/fail.o"
    icu=$(ls "$output_directory/conda/Library/bin" | sed -n 's/^icuuc\([0-9]\+\)\.dll/\1/p')
    list_imports "$1/Qt6Core.dll" icuuc | sed "s/.*/& = icuuc$icu.&_$icu/" | create_shim icuuc
    list_imports "$1/plugins/platforms/qwindows.dll" mscms | sed 's/$/ = fail/' | create_shim mscms
    echo 'ProcessPrng = advapi32.SystemFunction036' | create_shim bcryptprimitives # For packages written in Rust.
}
