$piped = if ($MyInvocation.ExpectingInput) { , @($input) }
& "$PSScriptRoot/../launch.ps1" delegate @args
exit $LASTEXITCODE
