# Has Task Scheduler run run-reports.ps1 on Mondays at 06:00, while you are signed in.
# Run it once, from the account that will send the reports, and again when the password changes.
$ErrorActionPreference = 'Stop'
Set-Location -LiteralPath $PSScriptRoot

# Windows encrypts it, so that only this account on this machine can read it.
Get-Credential -UserName smtp -Message 'The password for the mail server' | Export-Clixml smtp-password.xml

$arguments = "-NoProfile -NonInteractive -WindowStyle Hidden -ExecutionPolicy Bypass -File `"$PSScriptRoot\run-reports.ps1`""
$action = New-ScheduledTaskAction -Execute powershell.exe -Argument $arguments
$trigger = New-ScheduledTaskTrigger -Weekly -DaysOfWeek Monday -At 06:00
# By default a task neither runs on battery nor makes up for a run that fell while the machine slept.
$settings = New-ScheduledTaskSettingsSet -StartWhenAvailable -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries `
    -ExecutionTimeLimit (New-TimeSpan -Hours 2)
Register-ScheduledTask -TaskName reportgen -Action $action -Trigger $trigger -Settings $settings -Force
