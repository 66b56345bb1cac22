$piped = if ($MyInvocation.ExpectingInput) { , @($input) }
& "$PSScriptRoot/../launch.ps1" model-guard @args
exit $LASTEXITCODE
