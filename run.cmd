@echo off
rem run opens the app, and run test runs the tests. packaging\run.py does the work, for ./run too.
setlocal
set "MARGINLAB_COMMAND=%~0"

rem Each is tried, since Windows has a python.exe that only points to the Store.
set "python=py -3"
call %python% -c "import sys" >nul 2>nul
if errorlevel 1 set "python=python"
call %python% -c "import sys" >nul 2>nul
if errorlevel 1 goto no_python

%python% "%~dp0packaging\run.py" %*
set status=%errorlevel%
goto end

:no_python
echo marginlab needs Python. docs\installing.md says where to get it, or how to do without. 1>&2
set status=2

:end
rem After a double click, the message would vanish with its window.
if %status%==2 if "%~1"=="" pause
exit /b %status%
