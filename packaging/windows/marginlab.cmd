@"%~dp0python\python.exe" -m marginlab.app.cli %*
