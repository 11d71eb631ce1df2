# Installs what is missing, then runs talk with these arguments; `.\setup.ps1 test` runs the checks instead.
# With no arguments, it puts `talk` on PATH and installs the skill for the coding agents that it finds.
# Windows PowerShell would pipe text as ASCII, and under a profile's 'Stop' would end at the first line on stderr.
$OutputEncoding = [Text.UTF8Encoding]::new($false)
$ErrorActionPreference = 'Continue'
foreach ($python in @($env:PYTHON, 'py', 'python3', 'python')) {
    if (-not $python -or -not (Get-Command $python -ErrorAction SilentlyContinue)) { continue }
    & $python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>$null
    if ($LASTEXITCODE -ne 0) { continue }
    $bootstrap = Join-Path $PSScriptRoot 'tools/bootstrap.py'
    if ($MyInvocation.ExpectingInput) { $input | & $python $bootstrap @args } else { & $python $bootstrap @args }
    exit $LASTEXITCODE
}
[Console]::Error.WriteLine('[talk] error: Python 3.11 or later was not found. Install it, or set PYTHON to its path.')
exit 1
