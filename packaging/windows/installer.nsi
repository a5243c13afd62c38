; For one user, so that it needs no administrator. build_windows.py defines BUNDLE, VERSION, KILOBYTES and INSTALLER.
Unicode true
Target amd64-unicode
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
SetCompressorDictSize 32

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

Name "marginlab"
OutFile "${INSTALLER}"
BrandingText "marginlab ${VERSION}"

!define HOME "$LOCALAPPDATA\Programs\marginlab"
!define PYTHON "${HOME}\python\pythonw.exe"
!define START "-m marginlab.app.cli"
!define ICON "${HOME}\marginlab.ico"
!define CLASSES "Software\Classes"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\marginlab"

!define MUI_ICON "${BUNDLE}/marginlab.ico"
!define MUI_UNICON "${BUNDLE}/marginlab.ico"
!define MUI_WELCOMEPAGE_TEXT "marginlab is a playground for the perceptron and support vector machines.$\n$\nIt installs for you alone, and needs no administrator."
!define MUI_FINISHPAGE_RUN "${PYTHON}"
!define MUI_FINISHPAGE_RUN_PARAMETERS "${START}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A program that is running cannot be opened for writing.
!macro RequireClosed program
    ${DoWhile} ${FileExists} "${HOME}\python\${program}"
        ClearErrors
        FileOpen $0 "${HOME}\python\${program}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "marginlab is running. Close it first." /SD IDCANCEL IDRETRY +2
        Abort "marginlab is running."
    ${Loop}
!macroend

; Only what was installed, and the compiled solvers. Documents, settings and unsaved work stay.
!macro RemoveFiles
    !insertmacro RequireClosed pythonw.exe
    !insertmacro RequireClosed python.exe
    RMDir /r "${HOME}\python"
    RMDir /r "${HOME}\licenses"
    RMDir /r "$LOCALAPPDATA\marginlab\Cache"
    Delete "${HOME}\marginlab.cmd"
    Delete "${ICON}"
!macroend

!macro AnnounceAssociations
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Function .onInit
    StrCpy $INSTDIR "${HOME}"
    ${IfNot} ${AtLeastBuild} 17763
        MessageBox MB_ICONSTOP "marginlab needs Windows 10, version 1809, or later." /SD IDOK
        Abort
    ${EndIf}
FunctionEnd

Section
    !insertmacro RemoveFiles  ; Of an earlier version.
    SetOutPath "${HOME}"
    File /r "${BUNDLE}/*"
    WriteUninstaller "${HOME}\uninstall.exe"

    SetOutPath "$DOCUMENTS"  ; The shortcut starts there, and so do the file dialogs.
    CreateShortcut "$SMPROGRAMS\marginlab.lnk" "${PYTHON}" "${START}" "${ICON}"

    WriteRegStr HKCU "${CLASSES}\.marginlab" "" "marginlab.document"
    WriteRegStr HKCU "${CLASSES}\marginlab.document" "" "marginlab document"
    WriteRegStr HKCU "${CLASSES}\marginlab.document\Application" ApplicationName "marginlab"
    WriteRegStr HKCU "${CLASSES}\marginlab.document\DefaultIcon" "" "${ICON}"
    WriteRegStr HKCU "${CLASSES}\marginlab.document\shell\open\command" "" '"${PYTHON}" ${START} "%1"'
    !insertmacro AnnounceAssociations

    WriteRegStr HKCU "${LISTING}" DisplayName "marginlab"
    WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${LISTING}" DisplayIcon "${ICON}"
    WriteRegStr HKCU "${LISTING}" UninstallString '"${HOME}\uninstall.exe"'
    WriteRegStr HKCU "${LISTING}" QuietUninstallString '"${HOME}\uninstall.exe" /S'
    WriteRegDWORD HKCU "${LISTING}" EstimatedSize ${KILOBYTES}
    WriteRegDWORD HKCU "${LISTING}" NoModify 1
    WriteRegDWORD HKCU "${LISTING}" NoRepair 1

    DetailPrint "Preparing the first start"  ; Importing leaves the bytecode behind.
    ExecWait '"${PYTHON}" -c "import marginlab.app.cli.commands, marginlab.app.gui.main_window"'
SectionEnd

Section Uninstall
    !insertmacro RemoveFiles
    Delete "${HOME}\uninstall.exe"
    RMDir "${HOME}"
    Delete "$SMPROGRAMS\marginlab.lnk"
    DeleteRegKey HKCU "${CLASSES}\.marginlab"
    DeleteRegKey HKCU "${CLASSES}\marginlab.document"
    DeleteRegKey HKCU "${LISTING}"
    !insertmacro AnnounceAssociations
SectionEnd
