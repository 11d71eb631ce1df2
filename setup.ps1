# Installs what is missing, then runs talk with these arguments; `test` as the first runs the checks instead.
# With no arguments, it puts `talk` on PATH and installs the skill for the coding agents that it finds.
# Any Python from 3.8 on can start it. talk itself runs on the one in .python-version, which it finds or downloads.
# Windows blocks scripts by default, so run it as: powershell -ExecutionPolicy Bypass -File .\setup.ps1

# Windows PowerShell would pipe text as ASCII, and under a profile's 'Stop' would end at the first line on stderr.
$OutputEncoding = [Text.UTF8Encoding]::new($false)
$ErrorActionPreference = 'Continue'
$version = (Get-Content -LiteralPath (Join-Path $PSScriptRoot '.python-version') -Raw).Trim()
# In the checkout, pyenv's `python` fails unless it has the version in .python-version. So its own are tried too.
$pyenv = Get-Item (Join-Path $HOME '.pyenv/pyenv-win/versions/*/python.exe') -ErrorAction SilentlyContinue
$uv = if (Get-Command uv -ErrorAction SilentlyContinue) { uv --directory / python find --no-python-downloads 2>$null }
foreach ($python in @($env:PYTHON, 'py', 'python3', 'python') + @($pyenv | ForEach-Object FullName) + @($uv)) {
    if (-not $python -or -not (Get-Command $python -ErrorAction SilentlyContinue)) { continue }
    & $python -c 'import sys; sys.exit(sys.version_info < (3, 8))' *>$null
    if ($LASTEXITCODE -ne 0) { continue }
    $script = Join-Path $PSScriptRoot 'tools/set_up.py'
    if ($MyInvocation.ExpectingInput) { $input | & $python $script @args } else { & $python $script @args }
    exit $LASTEXITCODE
}
$remedy = "Run ``winget install Python.Python.$version`` and open a new terminal, or set PYTHON to the path of one."
[Console]::Error.WriteLine("[talk] error: no Python of 3.8 or later was found. $remedy")
exit 1
