$piped = if ($MyInvocation.ExpectingInput) { , @($input) }
& "$PSScriptRoot/../launch.ps1" audit @args
exit $LASTEXITCODE
