# What the scheduled task runs. Keep it beside the config and .venv; register-task.ps1 sets it up.
# All output goes to reportgen.log, and reportgen's exit status becomes the task's Last Run Result.
$ErrorActionPreference = 'Stop'
Set-Location -LiteralPath $PSScriptRoot
$env:SMTP_PASSWORD = (Import-Clixml smtp-password.xml).GetNetworkCredential().Password
$env:PYTHONIOENCODING = 'utf-8'
[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
$reportgen = Get-Command .\.venv\Scripts\reportgen.exe

# Windows PowerShell takes a line on standard error for a failure, and would stop at the first warning.
$ErrorActionPreference = 'Continue'
& $reportgen run per-group.yaml 2>&1 | ForEach-Object { "$_" } | Add-Content reportgen.log -Encoding UTF8
exit $LASTEXITCODE
