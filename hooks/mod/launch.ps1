# Starts one of our programs for the plugin, in Windows PowerShell 5.1 or PowerShell 7. `launch` is its twin for sh, and
# describes the arguments. The byte-order mark makes 5.1 read this file as UTF-8.

$ErrorActionPreference = 'Continue'
$request = @($args)
$isHook = $request[0] -in 'agent-model-guard', 'delegate-hook'
$root = "$PSScriptRoot/../.."
$start = "$root/model_guard/start.py"

# Returns the lines of a valid record. See model_guard/install/python_record.py.
function Read-Record($record) {
    if (-not (Test-Path -LiteralPath $record)) { return }
    $paths = @(Get-Content -LiteralPath $record -Encoding UTF8)
    if ($paths -and (Test-Path -LiteralPath $paths) -notcontains $false) { $paths }
}

# A command's script passes on what was piped to it in $piped. A hook's event stays on stdin, for Python to read.
function Start-Python($python, $words) {
    if ($null -ne $piped) { $piped | & $python -E @words } else { & $python -E @words }
    exit $LASTEXITCODE
}

# Ends with a line for the user, in the form that the caller expects.
function Stop-Launch($line, $code = 1) {
    if ($request[0] -in '--prepare', '--wait') { '{"systemMessage": "' + $line + '"}'; exit 0 }
    if ($isHook -and $request.Count -eq 1) { exit 0 }
    [Console]::Error.WriteLine($line)
    exit $code
}

function Find-Programs($name) {
    Get-Command $name -CommandType Application -All -ErrorAction Ignore | ForEach-Object Source
}

# Returns a Python that can run the build. The Microsoft Store's placeholder fails the test.
function Find-Python {
    foreach ($python in Find-Programs 'python', 'python3', 'py') {
        $global:LASTEXITCODE = 1
        $null | & $python -I -c 'import sys; sys.exit(sys.version_info < (3, 8))' *>$null
        if ($LASTEXITCODE -eq 0) { return $python }
    }
    if ($uv) { $null | & $uv python find --no-config --no-project --system '>=3.8' 2>$null }
}

# The copy of the plugin that `model-guard init` writes has no code, and its record ends with the package's script.
if (Test-Path -LiteralPath "$PSScriptRoot/installed.path") {
    if ($paths = @(Read-Record "$PSScriptRoot/installed.path")) { Start-Python $paths[0] (@($paths[-1]) + $request) }
    Stop-Launch 'The agent-model-guard package has been moved or removed. Install it, and run model-guard init or model-guard uninstall.'
}

$version = (Get-Content -LiteralPath "$root/common/version.py" -TotalCount 1).Split('"')[1]
$data = $env:CLAUDE_PLUGIN_DATA
if ($data -notlike '*agent-model-guard-*') {
    $claude = if ($env:CLAUDE_CONFIG_DIR) { $env:CLAUDE_CONFIG_DIR } else { "$HOME/.claude" }
    $plugins = if ($env:CLAUDE_CODE_PLUGIN_CACHE_DIR) { $env:CLAUDE_CODE_PLUGIN_CACHE_DIR } else { "$claude/plugins" }
    $data = "$plugins/data/agent-model-guard-agent-model-guard"
}
$record = "$data/$version.path"
if ($paths = @(Read-Record $record)) { Start-Python $paths[0] (@($start) + $request) }

# A project's settings reach hooks too, and these are meant for the project's own Python.
$env:PYTHONHOME = $env:PYTHONPATH = $null
# An installed package of our version writes the record, which saves the build.
foreach ($guard in Find-Programs 'agent-model-guard') {
    $null | & "$(Split-Path $guard)/model-guard" --record-python $version $record *>$null
    if ($paths = @(Read-Record $record)) { Start-Python $paths[0] (@($start) + $request) }
}
if ($isHook) { exit 0 }

try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {} # for uv's paths, and our Korean
$uv = @(Find-Programs 'uv')[0]
$python = Find-Python
if (-not $python -and $uv -and $request[0] -eq '--build-with-download') {
    & $uv python install --quiet --directory $PSScriptRoot '>=3.12,<3.16'
    $python = Find-Python
    if (-not $python) {
        Stop-Launch 'uv could not download Python. Check the network, or install Python 3.13, and start a new session. / Python을 내려받지 못했습니다. 네트워크를 확인하거나 Python 3.13을 설치한 뒤 새 세션을 열어 주세요.'
    }
}
if ($python) { Start-Python $python (@($start, '--data', $data) + $request) }
if ($uv) {
    Stop-Launch 'agent-model-guard is not guarding yet. It needs Python 3.11 to 3.15. Type /model-guard setup to let uv download one. / Python이 필요합니다. /model-guard setup을 입력하면 uv가 내려받습니다.' 3
}
Stop-Launch 'agent-model-guard is not guarding, because it needs uv or Python. Run `winget install astral-sh.uv` in a terminal, and start a new session. / 터미널에서 위 명령으로 uv를 설치하고 새 세션을 열어 주세요.'
